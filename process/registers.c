#include "process/registers.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

long task_ptrace(int request, pid_t task, uint64_t address, uint64_t data)
{
    long result = syscall(SYS_ptrace, (long)request, (long)task, address, data);

    return result < 0 ? -errno : result;
}

uint32_t registers_audit_arch(pid_t task)
{
    struct __ptrace_syscall_info info = {0};

    task_ptrace(PTRACE_GET_SYSCALL_INFO, task, sizeof info, (uintptr_t)&info);
    return info.arch;
}

enum abi registers_abi(pid_t task)
{
    return abi_of_call(registers_audit_arch(task), 0);
}

struct call registers_entered_call(const struct __ptrace_syscall_info *info)
{
    const uint32_t number = (uint32_t)info->entry.nr;
    struct call call = {abi_of_call(info->arch, number), number, {0}};

    memcpy(call.arguments, info->entry.args, sizeof call.arguments);
    return call;
}
