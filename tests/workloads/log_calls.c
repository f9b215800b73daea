/* Usage: log_calls [noisy]
 * Makes the same calls on every run, chosen for the ways in which strace prints
 * them. Most fail on purpose. If noisy, it also writes to standard error. */
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NO_PROCESS 0x7ffffff0

static int pair[2];

static void make_calls(void)
{
    static long word;
    static const long how[3] = {O_RDWR | O_TRUNC};
    static const struct rlimit no_core;
    const long odd_file = open("a, (b>\"c", O_RDONLY | O_CREAT, 0600);
    const long calls[][7] = {
        {SYS_openat2, AT_FDCWD, (long)"no, \"file\")", (long)how, sizeof how},
        {SYS_openat2, AT_FDCWD, (long)"x", 8, sizeof how},
        {SYS_openat, AT_FDCWD, (long)"no/dir", O_TMPFILE | O_WRONLY | O_ASYNC},
        {SYS_ioctl, odd_file, TCSETS},
        {SYS_ioctl, odd_file, 0xc0109999},
        {SYS_fcntl, odd_file, F_GETFL},
        {SYS_kill, NO_PROCESS, 34},
        {SYS_kill, NO_PROCESS, 0},
        {SYS_mknodat, AT_FDCWD, (long)"no/dir", S_IFIFO | S_ISUID | 0644},
        {SYS_personality, 0xffffffff},
        {SYS_prctl, 999},
        {SYS_prctl, PR_GET_DUMPABLE},
        {SYS_futex, (long)&word, FUTEX_WAKE_PRIVATE, 1},
        {SYS_futex, (long)&word, FUTEX_WAIT_PRIVATE, 1},
        {SYS_futex, (long)&word, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 1},
        {SYS_socket, AF_INET, SOCK_STREAM | SOCK_CLOEXEC},
        {SYS_socket, AF_PACKET, SOCK_RDM, htons(3)},
        {SYS_setsockopt, pair[0], IPPROTO_IPV6, IPV6_JOIN_GROUP},
        {SYS_getsockopt, pair[0], SOL_SOCKET, SO_RCVTIMEO},
        {SYS_sendto, -1, (long)"x", 1, MSG_FASTOPEN | MSG_NOSIGNAL},
        {SYS_sendmmsg, -1, 0, 0, MSG_OOB},
        {SYS_recvmsg, -1, 0, MSG_OOB},
        {SYS_recvmmsg, -1, 0, 0, MSG_OOB},
        {SYS_prlimit64, getpid(), RLIMIT_CORE, (long)&no_core},
        {SYS_mprotect, 0, 0, PROT_WRITE | PROT_EXEC},
        {SYS_madvise, 0, 0, MADV_DONTDUMP},
        {451, -1}, /* cachestat, which an older strace cannot name */
    };

    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        const long *call = calls[i];

        syscall(call[0], call[1], call[2], call[3], call[4], call[5], call[6]);
    }
}

/* It blocks, so strace splits the call. */
static void *receive(void *unused)
{
    char byte = 0;

    recv(pair[1], &byte, 1, 0);
    return unused;
}

static void wake(void)
{
    usleep(5000);
    send(pair[0], "x", 1, 0);
}

int main(int argc, char **argv)
{
    static const char *const noise[] = {"mount(2) failed\n", "half a \"line (",
                                        "\nreboot(now)\nf(x) = 3\n"};
    pthread_t thread;

    socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
    make_calls();
    getpwuid(0);
    for (size_t i = 0; i < sizeof noise / sizeof *noise; i++) {
        dprintf(argc > 1 && !strcmp(argv[1], "noisy") ? STDERR_FILENO : -1,
                "%s", noise[i]);
    }
    pthread_create(&thread, NULL, receive, NULL);
    wake();
    pthread_join(thread, NULL);
    if (fork() == 0) {
        receive(NULL);
        execl("/bin/true", "true", NULL);
    }
    wake();
    return wait(NULL) < 0;
}
