/* With -o or -q, strace does not say when a task runs in 32-bit mode. The names
 * do: no 32-bit libc starts without calls such as mmap2. */
#include "tracer/logs/strace_abi.h"

/* What the calls between one exec and the next show. */
struct signs {
    bool native;
    bool compat;
};

static bool exists_in(const struct syscall *syscall, enum abi abi)
{
    uint32_t operation = 0;

    return syscall &&
           (syscall->numbers[abi] != SYSCALL_ABSENT ||
            (abi == ABI_I386 && syscall_multiplexer(syscall, &operation)));
}

/* By the number that -n prints. Returns ABI_COUNT unless just one ABI fits. */
static enum abi abi_of_number(const struct strace_call *call)
{
    enum abi found = ABI_COUNT;

    if (!call->syscall || call->number == SYSCALL_ABSENT) {
        return ABI_COUNT;
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        uint32_t operation = 0;
        const struct syscall *numbered = syscall_by_number(abi, call->number);

        if (abis[abi].machine == ABI_NATIVE && numbered &&
            (numbered == call->syscall ||
             (abi == ABI_I386 &&
              numbered == syscall_multiplexer(call->syscall, &operation))) &&
            TAKE(found, abi) != ABI_COUNT) {
            return ABI_COUNT;
        }
    }
    return found;
}

static enum abi guess(const struct strace_call *call, struct signs signs)
{
    bool compat = signs.compat && !signs.native;
    enum abi likely = compat ? ABI_NATIVE_COMPAT : ABI_NATIVE;
    enum abi other = compat ? ABI_NATIVE : ABI_NATIVE_COMPAT;

    return !exists_in(call->syscall, likely) && exists_in(call->syscall, other)
               ? other
               : likely;
}

void strace_settle_abis(struct strace_calls *calls)
{
    /* An image is known by the position of its exec, plus one. */
    size_t count = calls->list.count;
    AUTO_FREE struct signs *signs = memory_zeroed(count + 1, sizeof *signs);
    AUTO_FREE size_t *of_call = memory_zeroed(count + 1, sizeof *of_call);
    AUTO_FREE size_t *of_task =
        memory_zeroed(calls->tasks.count + 1, sizeof *of_task);

    for (size_t i = 0; i < count; i++) {
        const struct strace_call *call = &calls->list.items[i];
        size_t image = of_task[call->task];

        of_call[i] = image;
        signs[image].native |=
            call->syscall && !exists_in(call->syscall, ABI_NATIVE_COMPAT);
        signs[image].compat |=
            call->syscall && !exists_in(call->syscall, ABI_NATIVE);
        if (call->child != NO_TASK) {
            of_task[call->child] = image;
        } else if (strace_call_executed(call)) {
            of_task[call->task] = i + 1;
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct strace_call *call = &calls->list.items[i];

        if (call->abi == ABI_COUNT) {
            call->abi = abi_of_number(call);
        }
        if (call->abi == ABI_COUNT) {
            call->abi = guess(call, signs[of_call[i]]);
        }
    }
}
