/* Usage: empty_probe HOOKS COMMAND...
 * Runs the command with programs that do nothing on syscall entry, and if HOOKS
 * is 2 on exit as well. No eBPF tracer can cost less. */
#include <bpf/bpf.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **words)
{
    static const char *const hooks[] = {"sys_enter", "sys_exit"};
    static const struct bpf_insn nothing[] = {
        {.code = BPF_ALU64 | BPF_MOV | BPF_K},
        {.code = BPF_JMP | BPF_EXIT},
    };
    long wanted = count > 2 ? strtol(words[1], NULL, 10) : 0;

    if (wanted < 1 || wanted > 2) {
        errx(2, "usage: empty_probe 1|2 COMMAND...");
    }
    for (long i = 0; i < wanted; i++) {
        int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL",
                                    nothing, 2, NULL);
        int link =
            program < 0 ? -1 : bpf_raw_tracepoint_open(hooks[i], program);

        /* The command keeps the link open, and so attached. */
        if (link < 0 || fcntl(link, F_SETFD, 0) < 0) {
            err(1, "cannot attach to %s", hooks[i]);
        }
    }
    execvp(words[2], words + 2);
    err(1, "cannot execute %s", words[2]);
}
