#include "process/registers.h"

#ifdef __aarch64__

#include "process/proc.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

/* The kernel gives an arm task's registers in arm's own layout. */
struct gp_regs {
    union {
        struct user_regs_struct native;
        uint32_t compat[18];
    };
    size_t size;
};

static int transfer(int request, pid_t task, unsigned set, void *data,
                    size_t *size)
{
    struct iovec iov = {data, *size};
    long result = task_ptrace(request, task, set, (uintptr_t)&iov);

    *size = iov.iov_len;
    return (int)result;
}

static int read_regs(pid_t task, struct gp_regs *ret_regs)
{
    *ret_regs = (struct gp_regs){.size = sizeof ret_regs->native};
    return transfer(PTRACE_GETREGSET, task, NT_PRSTATUS, ret_regs,
                    &ret_regs->size);
}

static uint64_t value_of(const struct gp_regs *regs, size_t index)
{
    return regs->size == sizeof regs->compat ? regs->compat[index]
                                             : regs->native.regs[index];
}

int registers_read_call(pid_t task, struct call *ret_call)
{
    struct gp_regs regs;

    TRY(read_regs(task, &regs));
    /* The kernel forgets the number before it delivers a signal, but the
     * register that passed it still holds it. */
    bool compat = regs.size == sizeof regs.compat;
    ret_call->abi = compat ? ABI_ARM : ABI_AARCH64;
    ret_call->number = (uint32_t)value_of(&regs, compat ? 7 : 8);
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        ret_call->arguments[i] = value_of(&regs, i);
    }
    return 0;
}

bool registers_in_call(pid_t task, const struct call *call)
{
    static const uint32_t supervisor_call = 0xd4000001;
    struct register_set set;
    uint32_t before = 0;

    return call->abi == ABI_AARCH64 && registers_read_set(task, &set) == 0 &&
           proc_read_memory(task, set.pc - sizeof before, &before,
                            sizeof before) > 0 &&
           before == supervisor_call;
}

void registers_convert(const void *saved, size_t size,
                       struct register_set *ret_set)
{
    struct gp_regs regs = {.size = size};

    memcpy(&regs, saved, size);
    bool compat = regs.size == sizeof regs.compat;
    *ret_set =
        (struct register_set){.count = compat ? 16 : REGISTER_LIMIT,
                              .pc = compat ? regs.compat[15] : regs.native.pc,
                              .sp = compat ? regs.compat[13] : regs.native.sp};
    for (size_t i = 0; i < (compat ? 16 : COUNT_OF(regs.native.regs)); i++) {
        ret_set->values[i] = value_of(&regs, i);
    }
    ret_set->values[REGISTER_LIMIT - 1] = ret_set->sp;
}

int registers_read_set(pid_t task, struct register_set *ret_set)
{
    struct gp_regs regs;

    TRY(read_regs(task, &regs));
    registers_convert(&regs, regs.size, ret_set);
    return 0;
}

int registers_set_first_argument(pid_t task, enum abi abi, uint64_t value)
{
    struct gp_regs regs;

    TRY(read_regs(task, &regs));
    if (abi == ABI_ARM) {
        regs.compat[0] = (uint32_t)value;
    } else {
        regs.native.regs[0] = value;
    }
    return transfer(PTRACE_SETREGSET, task, NT_PRSTATUS, &regs, &regs.size);
}

int registers_set_error(pid_t task, int code)
{
    return registers_set_first_argument(task, registers_abi(task),
                                        (uint64_t)-code);
}

static int write_number(pid_t task, uint32_t number)
{
    size_t size = sizeof number;

    return transfer(PTRACE_SETREGSET, task, NT_ARM_SYSTEM_CALL, &number, &size);
}

int registers_refuse(pid_t task, int code)
{
    TRY(write_number(task, UINT32_MAX));
    return registers_set_error(task, code);
}

/* At a syscall stop the kernel lends x7 to the tracer, and afterwards restores
 * it whatever is written here. */
static int write_call(pid_t task, const struct call *call, bool queued)
{
    static const uint64_t instruction_size = 4;
    struct gp_regs regs;

    TRY(read_regs(task, &regs));
    memcpy(regs.native.regs, call->arguments, sizeof call->arguments);
    regs.native.regs[8] = call->number;
    regs.native.pc -= queued ? instruction_size : 0;
    TRY(transfer(PTRACE_SETREGSET, task, NT_PRSTATUS, &regs, &regs.size));
    /* Outside any call, a signal does not make the kernel restart one. */
    return write_number(task, queued ? UINT32_MAX : call->number);
}

int registers_replace_call(pid_t task, const struct call *call)
{
    return write_call(task, call, false);
}

int registers_queue_call(pid_t task, const struct call *call)
{
    return write_call(task, call, true);
}

#endif
