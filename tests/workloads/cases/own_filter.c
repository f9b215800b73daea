/* Installs its own filter that fails getppid with EACCES, and checks that it
 * does. A tracer driven by SECCOMP_RET_TRACE never sees that call, yet an outer
 * kill rule outranks the errno, so the profile must hold getppid. "stray" calls
 * munlockall, which the inner filter allows and the profile must still stop. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog prog = {sizeof code / sizeof *code, code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) ||
        syscall(SYS_seccomp, (long)SECCOMP_SET_MODE_FILTER, 0L, &prog)) {
        return 1;
    }
    if (syscall(SYS_getppid) != -1 || errno != EACCES) {
        return 1;
    }
    if (!IS("stray")) {
        SAY("ok");
        return 0;
    }
    if (munlockall()) {
        SAY("refused");
        return 3;
    }
    SAY("STRAY DONE");
    return 0;
}
