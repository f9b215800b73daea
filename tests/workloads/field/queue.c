/* Makes a POSIX message queue, and removes it. */
#include <fcntl.h>
#include <mqueue.h>
#include <stdio.h>

int main(void)
{
    if (mq_open("/queue", O_CREAT | O_RDWR, 0600, NULL) < 0) {
        perror("mq_open");
        return 1;
    }
    mq_unlink("/queue");
}
