#include "core/process/registers.h"

#ifdef __x86_64__

#include "core/base/error.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

static int read_all(pid_t task, struct user_regs_struct *ret_all)
{
    *ret_all = (struct user_regs_struct){0};
    return (int)task_ptrace(PTRACE_GETREGS, task, 0, (uintptr_t)ret_all);
}

#define WRITE(task, name, value)               \
    ((int)task_ptrace(PTRACE_POKEUSER, (task), \
                      offsetof(struct user_regs_struct, name), (value)))

int registers_read_call(pid_t task, struct call *ret_call)
{
    struct user_regs_struct all;
    uint32_t arch = registers_audit_arch(task);

    TRY(read_all(task, &all));
    uint32_t number = (uint32_t)all.orig_rax;
    enum abi abi = abi_of_call(arch, number);
    if (abi == ABI_I386) {
        *ret_call = (struct call){abi,
                                  number,
                                  {(uint32_t)all.rbx, (uint32_t)all.rcx,
                                   (uint32_t)all.rdx, (uint32_t)all.rsi,
                                   (uint32_t)all.rdi, (uint32_t)all.rbp}};
    } else {
        *ret_call = (struct call){
            abi, number, {all.rdi, all.rsi, all.rdx, all.r10, all.r8, all.r9}};
    }
    return abi == ABI_COUNT ? -ESRCH : 0;
}

bool registers_in_call(pid_t task, const struct call *call)
{
    (void)task;
    return call->number != UINT32_MAX;
}

void registers_convert(const void *saved, size_t size,
                       struct register_set *ret_set)
{
    static const uint64_t narrow_code_segment = 0x23;
    struct user_regs_struct all = {0};

    memcpy(&all, saved, size);
    if (all.cs == narrow_code_segment) {
        *ret_set =
            (struct register_set){{all.rax, all.rcx, all.rdx, all.rbx, all.rsp,
                                   all.rbp, all.rsi, all.rdi, all.rip},
                                  9,
                                  all.rip,
                                  all.rsp};
        return;
    }
    *ret_set = (struct register_set){{all.rax, all.rdx, all.rcx, all.rbx,
                                      all.rsi, all.rdi, all.rbp, all.rsp,
                                      all.r8, all.r9, all.r10, all.r11, all.r12,
                                      all.r13, all.r14, all.r15, all.rip},
                                     17,
                                     all.rip,
                                     all.rsp};
}

int registers_read_set(pid_t task, struct register_set *ret_set)
{
    struct user_regs_struct all;

    TRY(read_all(task, &all));
    registers_convert(&all, sizeof all, ret_set);
    return 0;
}

int registers_set_first_argument(pid_t task, enum abi abi, uint64_t value)
{
    return abi == ABI_I386 ? WRITE(task, rbx, value) : WRITE(task, rdi, value);
}

int registers_set_error(pid_t task, int code)
{
    return WRITE(task, rax, (uint64_t)-code);
}

int registers_refuse(pid_t task, int code)
{
    TRY(WRITE(task, orig_rax, UINT64_MAX));
    return registers_set_error(task, code);
}

#endif
