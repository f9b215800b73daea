/* Usage: exec_at_exit CGROUP.PROCS COMMAND...
 * Starts the command as a container while its parent is exiting. A detached
 * runtime does so by chance. */
#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char parent[64];
    char target[64];

    snprintf(parent, sizeof parent, "/proc/%d/ns/mnt", getpid());
    if (argc < 3 || unshare(CLONE_NEWPID) < 0) {
        return 1;
    }
    if (fork()) {
        /* Closing each of these waits for RCU, which draws out the exit. */
        for (int i = 0; i < 20; i++) {
            socket(AF_PACKET, SOCK_RAW, 0);
        }
        return 0;
    }
    FILE *members = fopen(argv[1], "w");
    if (!members || fputs("0", members) < 0 || fclose(members) ||
        unshare(CLONE_NEWNS) < 0) {
        return 1;
    }
    while (readlink(parent, target, sizeof target) > 0) {
        usleep(100);
    }
    execvp(argv[2], argv + 2);
    return 1;
}
