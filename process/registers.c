#include "process/registers.h"

#include <errno.h>
#include <sys/ptrace.h>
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
