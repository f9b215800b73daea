/* Usage: probe_shield COMMAND...
 * Runs the command under a filter that stops every marked call. A refusal by a
 * later filter outranks this one, so any call's verdict can be learnt without
 * the call executing. */
#include "probe_shield.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 offsetof(struct seccomp_data, args[SHIELD_ARGUMENT])),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SHIELD_MARK, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | SHIELD_ERRNO),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof code / sizeof *code, code};

    if (argc < 2) {
        return 2;
    }
    /* Root does without no_new_privs, which would change how engines start. */
    if ((geteuid() == 0 || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0) &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) {
        execvp(argv[1], argv + 1);
    }
    perror("probe_shield");
    return 2;
}
