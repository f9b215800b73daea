#include "process/registers.h"

#ifdef __x86_64__

#include "lib/util/error.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

static int read_regs(pid_t task, struct user_regs_struct *ret_regs)
{
    *ret_regs = (struct user_regs_struct){0};
    return (int)task_ptrace(PTRACE_GETREGS, task, 0, (uintptr_t)ret_regs);
}

#define WRITE(task, name, value)               \
    ((int)task_ptrace(PTRACE_POKEUSER, (task), \
                      offsetof(struct user_regs_struct, name), (value)))

int registers_read_call(pid_t task, struct call *ret_call)
{
    struct user_regs_struct regs;
    uint32_t arch = registers_audit_arch(task);

    TRY(read_regs(task, &regs));
    uint32_t number = (uint32_t)regs.orig_rax;
    enum abi abi = abi_of_call(arch, number);
    if (abi == ABI_I386) {
        *ret_call = (struct call){abi,
                                  number,
                                  {(uint32_t)regs.rbx, (uint32_t)regs.rcx,
                                   (uint32_t)regs.rdx, (uint32_t)regs.rsi,
                                   (uint32_t)regs.rdi, (uint32_t)regs.rbp}};
    } else {
        *ret_call = (struct call){
            abi,
            number,
            {regs.rdi, regs.rsi, regs.rdx, regs.r10, regs.r8, regs.r9}};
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
    static const uint64_t compat_code_segment = 0x23;
    struct user_regs_struct regs = {0};

    memcpy(&regs, saved, size);
    if (regs.cs == compat_code_segment) {
        *ret_set = (struct register_set){{regs.rax, regs.rcx, regs.rdx,
                                          regs.rbx, regs.rsp, regs.rbp,
                                          regs.rsi, regs.rdi, regs.rip},
                                         9,
                                         regs.rip,
                                         regs.rsp};
        return;
    }
    *ret_set = (struct register_set){
        {regs.rax, regs.rdx, regs.rcx, regs.rbx, regs.rsi, regs.rdi, regs.rbp,
         regs.rsp, regs.r8, regs.r9, regs.r10, regs.r11, regs.r12, regs.r13,
         regs.r14, regs.r15, regs.rip},
        17,
        regs.rip,
        regs.rsp};
}

int registers_read_set(pid_t task, struct register_set *ret_set)
{
    struct user_regs_struct regs;

    TRY(read_regs(task, &regs));
    registers_convert(&regs, sizeof regs, ret_set);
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

static int write_call(pid_t task, const struct call *call, bool queued)
{
    static const uint64_t instruction_size = 2;
    struct user_regs_struct regs;

    TRY(read_regs(task, &regs));
    regs.rax = call->number;
    /* Outside any call, a signal does not make the kernel restart one. */
    regs.orig_rax = queued ? UINT64_MAX : call->number;
    regs.rip -= queued ? instruction_size : 0;
    regs.rdi = call->arguments[0];
    regs.rsi = call->arguments[1];
    regs.rdx = call->arguments[2];
    regs.r10 = call->arguments[3];
    regs.r8 = call->arguments[4];
    regs.r9 = call->arguments[5];
    return (int)task_ptrace(PTRACE_SETREGS, task, 0, (uintptr_t)&regs);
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
