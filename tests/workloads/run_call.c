/* Usage: run_call [i386] [SYSCALL [ARGUMENT...]]
 * Makes one raw call, and prints "ok" or the name of its errno. A word is a
 * number or a name, several joined by |, or @TEXT for a pointer to TEXT.
 * Linked with a generated filter, it installs that first. */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef __x86_64__
#include <asm/prctl.h>
#endif

int snug_install_filter(unsigned flags) __attribute__((weak));

/* clang-format off */
#define CALL(name) {#name, SYS_##name}
#define NAME(name) {#name, name}

static const struct {
    const char *name;
    long value;
} names[] = {
#ifdef __x86_64__
    CALL(arch_prctl), CALL(open), NAME(ARCH_GET_FS), NAME(ARCH_GET_GS),
    NAME(ARCH_SET_GS),
#endif
    CALL(clone), CALL(fcntl), CALL(futex), CALL(getppid), CALL(getsid),
    CALL(getsockopt), CALL(io_uring_setup), CALL(ioctl), CALL(kill),
    CALL(madvise), CALL(mkdirat), CALL(mmap), CALL(mprotect), CALL(openat),
    CALL(personality), CALL(prctl), CALL(prlimit64), CALL(recvfrom),
    CALL(recvmmsg), CALL(recvmsg), CALL(seccomp), CALL(sendmmsg),
    CALL(sendmsg), CALL(sendto), CALL(setns), CALL(setsockopt), CALL(socket),
    CALL(socketpair), CALL(tgkill), CALL(tkill), CALL(unshare), {"mseal", 462},

    /* Above the kernel's limit on process ids. */
    {"NOBODY", 0x7fffffff},
    /* The kernel ignores this bit in an int. */
    {"BIT_32", 1L << 32},

    NAME(ADDR_NO_RANDOMIZE), NAME(AF_ALG), NAME(AF_INET), NAME(AF_INET6),
    NAME(AF_NETLINK), NAME(AF_UNIX), NAME(AT_FDCWD), NAME(CLONE_FILES),
    NAME(CLONE_FS), NAME(CLONE_NEWCGROUP), NAME(CLONE_NEWIPC),
    NAME(CLONE_NEWNET), NAME(CLONE_NEWNS), NAME(CLONE_NEWPID),
    NAME(CLONE_NEWUSER), NAME(CLONE_NEWUTS), NAME(CLONE_SIGHAND),
    NAME(CLONE_THREAD), NAME(CLONE_UNTRACED), NAME(FIONREAD),
    NAME(FUTEX_CMP_REQUEUE_PI), NAME(FUTEX_LOCK_PI), NAME(FUTEX_PRIVATE_FLAG),
    NAME(FUTEX_WAKE), NAME(F_GETFL), NAME(F_SETOWN), NAME(IPPROTO_ICMP),
    NAME(IPPROTO_IP), NAME(IPPROTO_SCTP), NAME(IPPROTO_TCP),
    NAME(MADV_DONTNEED), NAME(MADV_REMOVE), NAME(MSG_DONTWAIT),
    NAME(MSG_FASTOPEN), NAME(MSG_NOSIGNAL), NAME(MSG_OOB),
    NAME(NETLINK_NETFILTER), NAME(NETLINK_ROUTE), NAME(O_CLOEXEC),
    NAME(O_CREAT), NAME(O_RDONLY), NAME(O_RDWR), NAME(O_TMPFILE), NAME(O_TRUNC),
    NAME(O_WRONLY), NAME(PROT_EXEC), NAME(PROT_READ), NAME(PROT_WRITE),
    NAME(PR_GET_DUMPABLE), NAME(PR_SET_DUMPABLE), NAME(READ_IMPLIES_EXEC),
    NAME(RLIMIT_CORE), NAME(RLIMIT_NOFILE),
    NAME(SECCOMP_FILTER_FLAG_NEW_LISTENER), NAME(SECCOMP_GET_ACTION_AVAIL),
    NAME(SECCOMP_SET_MODE_FILTER), NAME(SIGKILL), NAME(SIGUSR1),
    NAME(SOCK_CLOEXEC), NAME(SOCK_DGRAM), NAME(SOCK_RAW), NAME(SOCK_STREAM),
    NAME(SOL_SOCKET), NAME(SO_ATTACH_FILTER), NAME(SO_KEEPALIVE),
    NAME(TCP_NODELAY), NAME(TCP_ULP), NAME(TIOCSTI),
};
/* clang-format on */

static long parse_term(const char *term)
{
    char *end = NULL;

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(names[i].name, term) == 0) {
            return names[i].value;
        }
    }
    long value = strtol(term, &end, 0);
    if (end == term || *end) {
        fprintf(stderr, "run_call: unknown word %s\n", term);
        exit(2);
    }
    return value;
}

static long parse(char *word)
{
    long value = 0;

    if (*word == '@') {
        return (long)(word + 1);
    }
    while (word) {
        value |= parse_term(strsep(&word, "|"));
    }
    return value;
}

/* Returns an errno. The call gets no arguments. */
static int call_i386(int number)
{
#ifdef __x86_64__
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     :
                     : "r8", "r9", "r10", "r11", "memory");
    return number < 0 ? -number : 0;
#else
    (void)number;
    return ENOSYS;
#endif
}

int main(int argc, char **argv)
{
    if (snug_install_filter && snug_install_filter(0) != 0) {
        return 3;
    }
    int foreign = argc > 1 && strcmp(argv[1], "i386") == 0;
    long words[7] = {0};
    int error = 0;
    char line[32];

    for (int i = 0; i < 7 && i + 1 + foreign < argc; i++) {
        words[i] = parse(argv[i + 1 + foreign]);
    }
    if (foreign) {
        error = call_i386((int)words[0]);
    } else if (argc > 1 && syscall(words[0], words[1], words[2], words[3],
                                   words[4], words[5], words[6]) < 0) {
        error = errno;
    }
    int length = snprintf(line, sizeof line, "%s\n",
                          error ? strerrorname_np(error) : "ok");
    return write(STDOUT_FILENO, line, (size_t)length) != length;
}
