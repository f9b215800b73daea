/* The registers of a task in a ptrace stop. Failures give a negative errno. */
#pragma once

#include "lib/syscall/table.h"

#include <sys/ptrace.h>
#include <sys/types.h>

enum {
    REGISTER_LIMIT = 32
};

/* In DWARF's numbering, for an unwinder. */
struct register_set {
    uint64_t values[REGISTER_LIMIT];
    unsigned count;
    uint64_t pc;
    uint64_t sp;
};

/* ptrace, with integers where libc has pointers. */
long task_ptrace(int request, pid_t task, uint64_t address, uint64_t data);

/* The AUDIT_ARCH value that a filter sees, or zero if the task is gone. */
uint32_t registers_audit_arch(pid_t task);
/* Returns ABI_COUNT if the task is gone. x32 counts as x86-64. */
enum abi registers_abi(pid_t task);
/* For a stop on entering a call, or one that a filter asked for. The ABI is
 * ABI_COUNT if snug does not know it. */
struct call registers_entered_call(const struct __ptrace_syscall_info *info);
/* The call in which the kernel stopped or killed the task. */
int registers_read_call(pid_t task, struct call *ret_call);
/* Whether a dying task was in that call, and not just running its own code. */
bool registers_in_call(pid_t task, const struct call *call);
int registers_read_set(pid_t task, struct register_set *ret_set);
/* Converts registers that are laid out as in user_regs_struct. */
void registers_convert(const void *saved, size_t size,
                       struct register_set *ret_set);

int registers_set_first_argument(pid_t task, enum abi abi, uint64_t value);
/* At syscall entry: skips the call, and makes it fail with this errno. */
int registers_refuse(pid_t task, int code);
int registers_set_error(pid_t task, int code);

/* These two are for a task in a native call. At its entry, the first makes this
 * call in its place. On arm64 a filter still sees the old first argument. */
int registers_replace_call(pid_t task, const struct call *call);
/* At its exit, the second sends the task back to make this call next. */
int registers_queue_call(pid_t task, const struct call *call);
