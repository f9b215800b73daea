/* Creates an AF_UNIX socket; "stray" creates an AF_INET one. Neither is bound
 * or connected. The profile must allow socket only for the family it saw. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    int stray = IS("stray");
    int fd = socket(stray ? AF_INET : AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0) {
        SAY("refused");
        return 3;
    }
    close(fd);
    if (stray) {
        SAY("STRAY DONE");
    } else {
        SAY("ok");
    }
    return 0;
}
