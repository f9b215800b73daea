#include "core/process/registers.h"

#ifdef __aarch64__

#include "core/process/proc.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

/* The kernel gives an arm task's registers in arm's own layout. */
struct general {
    union {
        struct user_regs_struct wide;
        uint32_t narrow[18];
    };
    size_t size;
};

static int transfer(int request, pid_t task, unsigned set, void *data,
                    size_t *size)
{
    struct iovec place = {data, *size};
    long result = task_ptrace(request, task, set, (uintptr_t)&place);

    *size = place.iov_len;
    return (int)result;
}

static int read_all(pid_t task, struct general *ret_all)
{
    *ret_all = (struct general){.size = sizeof ret_all->wide};
    return transfer(PTRACE_GETREGSET, task, NT_PRSTATUS, ret_all,
                    &ret_all->size);
}

static uint64_t value_of(const struct general *all, size_t index)
{
    return all->size == sizeof all->narrow ? all->narrow[index]
                                           : all->wide.regs[index];
}

int registers_read_call(pid_t task, struct call *ret_call)
{
    struct general all;

    TRY(read_all(task, &all));
    /* The kernel forgets the number before it delivers a signal, but the
     * register that passed it still holds it. */
    bool narrow = all.size == sizeof all.narrow;
    ret_call->abi = narrow ? ABI_ARM : ABI_AARCH64;
    ret_call->number = (uint32_t)value_of(&all, narrow ? 7 : 8);
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        ret_call->arguments[i] = value_of(&all, i);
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
    struct general all = {.size = size};

    memcpy(&all, saved, size);
    bool narrow = all.size == sizeof all.narrow;
    *ret_set =
        (struct register_set){.count = narrow ? 16 : REGISTER_LIMIT,
                              .pc = narrow ? all.narrow[15] : all.wide.pc,
                              .sp = narrow ? all.narrow[13] : all.wide.sp};
    for (size_t i = 0; i < (narrow ? 16 : COUNT_OF(all.wide.regs)); i++) {
        ret_set->values[i] = value_of(&all, i);
    }
    ret_set->values[REGISTER_LIMIT - 1] = ret_set->sp;
}

int registers_read_set(pid_t task, struct register_set *ret_set)
{
    struct general all;

    TRY(read_all(task, &all));
    registers_convert(&all, all.size, ret_set);
    return 0;
}

int registers_set_first_argument(pid_t task, enum abi abi, uint64_t value)
{
    struct general all;

    TRY(read_all(task, &all));
    if (abi == ABI_ARM) {
        all.narrow[0] = (uint32_t)value;
    } else {
        all.wide.regs[0] = value;
    }
    return transfer(PTRACE_SETREGSET, task, NT_PRSTATUS, &all, &all.size);
}

int registers_set_error(pid_t task, int code)
{
    return registers_set_first_argument(task, registers_abi(task),
                                        (uint64_t)-code);
}

int registers_refuse(pid_t task, int code)
{
    int none = -1;
    size_t size = sizeof none;

    TRY(transfer(PTRACE_SETREGSET, task, NT_ARM_SYSTEM_CALL, &none, &size));
    return registers_set_error(task, code);
}

#endif
