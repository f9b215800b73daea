#include "lib/syscall/table.h"

#include "lib/syscall/headers.h"
#include "lib/util/strbuf.h"

#include <string.h>

#define INT_BITS 0xffffffffU
#define CLONE_BITS                                                   \
    (CLONE_THREAD | CLONE_UNTRACED | CLONE_NEWNS | CLONE_NEWCGROUP | \
     CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID |    \
     CLONE_NEWNET)
/* Linux 7.2's FUTEX_CMD_MASK. The headers of a build may have an older one. */
#define FUTEX_BITS \
    (INT_BITS &    \
     ~(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME | FUTEX_ROBUST_BITS))
#define FUTEX_ROBUST_BITS 0x600U
#define OPEN_BITS (O_ACCMODE | O_CREAT | O_TRUNC | (O_TMPFILE & ~O_DIRECTORY))
#define PROT_BITS (PROT_WRITE | PROT_EXEC)
#define SEND_BITS (MSG_OOB | MSG_FASTOPEN)
#define SOCKET_TYPE_BITS 0xfU

/* clang-format off */
#define FLAGS(index, mask, set) {ARGUMENT_BITS, index, mask, &(set), false, 0}
#define COMMAND(index, set) FLAGS(index, INT_BITS, set)
#define SUBCOMMAND(index, set) {ARGUMENT_BITS, index, INT_BITS, &(set), true, 0}
#define PRESENCE(index, mask, set) {ARGUMENT_PRESENCE, index, mask, set, false, 0}
#define POINTED_FLAGS(index, mask, set) \
    {ARGUMENT_POINTED, index, mask, &(set), false, 0}

#define FUTEX_OPERATION \
    {ARGUMENT_BITS, 1, FUTEX_BITS, &futex_operations, false, FUTEX_ROBUST_BITS}
#define SOCKET_TUPLE COMMAND(0, address_families), \
    FLAGS(1, SOCKET_TYPE_BITS, socket_types), SUBCOMMAND(2, protocols)
#define OPTION_TUPLE COMMAND(1, socket_levels), SUBCOMMAND(2, socket_options)
#define LIMIT_TUPLE PRESENCE(0, INT_BITS, NULL), COMMAND(1, resources), \
    PRESENCE(2, UINT64_MAX, &pointers)

#define FILTERED(...) .filtered = {__VA_ARGS__}

#define OPEN(flags) {OPERAND_OPEN, 0, flags, NO_ARGUMENT}
#define OPEN_HOW(how) {OPERAND_OPEN_HOW, 0, how, NO_ARGUMENT}
#define PATH_AT(effect, dirfd, path) {OPERAND_PATH, EFFECT_##effect, path, dirfd}
#define PATH(effect, path) PATH_AT(effect, NO_ARGUMENT, path)
#define ADDRESS(effect, index) {OPERAND_ADDRESS, EFFECT_##effect, index, 0}
#define MESSAGE(effect, index) {OPERAND_MESSAGE, EFFECT_##effect, index, 0}
#define MESSAGES(effect, index) {OPERAND_MESSAGES, EFFECT_##effect, index, 0}
#define PACKED(index) {OPERAND_PACKED, 0, index, NO_ARGUMENT}
#define OPERANDS(...) .operands = {__VA_ARGS__}

#define NO SYSCALL_ABSENT
#define CALL(call, x86_64, aarch64, i386, x32, arm, kind, letters, ...) \
    {.name = #call, .numbers = {x86_64, aarch64, i386, x32, arm}, \
     .class = CLASS_##kind, .signature = letters, \
     __VA_ARGS__},
/* clang-format on */

const struct syscall syscalls[] = {
#include "lib/syscall/table.def"
};

const size_t syscall_count = COUNT_OF(syscalls);

const char *const syscall_class_names[CLASS_COUNT] = {
    [CLASS_DESCRIPTORS] = "descriptors",
    [CLASS_POLLING] = "polling",
    [CLASS_ASYNC_IO] = "async-io",
    [CLASS_FILES] = "files",
    [CLASS_FILE_CHANGES] = "file-changes",
    [CLASS_MEMORY] = "memory",
    [CLASS_THREADS] = "threads",
    [CLASS_PROCESSES] = "processes",
    [CLASS_EXEC] = "exec",
    [CLASS_SIGNALS] = "signals",
    [CLASS_TIME] = "time",
    [CLASS_NETWORK] = "network",
    [CLASS_IPC] = "ipc",
    [CLASS_INFORMATION] = "information",
    [CLASS_SETTINGS] = "settings",
    [CLASS_PRIVILEGE] = "privilege",
    [CLASS_SANDBOX] = "sandbox",
    [CLASS_DEBUG] = "debug",
    [CLASS_ADMIN] = "admin",
    [CLASS_OBSOLETE] = "obsolete",
};

static int compare_name(const void *name, const void *row)
{
    return strcmp(name, ((const struct syscall *)row)->name);
}

const struct syscall *syscall_by_name(const char *name)
{
    return bsearch(name, syscalls, syscall_count, sizeof *syscalls,
                   compare_name);
}

const struct syscall *syscall_by_number(enum abi abi, uint32_t number)
{
    static const struct syscall *index[ABI_COUNT][SYSCALL_NUMBER_LIMIT];
    static bool indexed[ABI_COUNT];

    for (size_t i = 0; !indexed[abi] && i < syscall_count; i++) {
        if (syscalls[i].numbers[abi] < SYSCALL_NUMBER_LIMIT) {
            index[abi][syscalls[i].numbers[abi]] = &syscalls[i];
        }
    }
    indexed[abi] = true;
    if (abi == ABI_X32) {
        number ^= X32_NUMBER_BIT;
    }
    if (number < SYSCALL_NUMBER_LIMIT) {
        return index[abi][number];
    }
    for (size_t i = 0; number != SYSCALL_ABSENT && i < syscall_count; i++) {
        if (syscalls[i].numbers[abi] == number) {
            return &syscalls[i];
        }
    }
    return NULL;
}

uint32_t syscall_number(const struct syscall *syscall, enum abi abi)
{
    return syscall->numbers[abi] | (abi == ABI_X32 ? X32_NUMBER_BIT : 0);
}

const char *syscall_suggest(const char *name)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < syscall_count; i++) {
        suggestion_consider(&suggestion, syscalls[i].name);
    }
    return suggestion.best;
}

uint32_t syscall_newest_number(void)
{
    uint32_t number = SYSCALL_NUMBER_LIMIT - 1;

    while (!syscall_by_number(ABI_X86_64, number)) {
        number--;
    }
    return number;
}

bool syscall_is_recent(const struct syscall *syscall)
{
    /* libseccomp 2.5.4 ends at 450. x86-64 later gained two calls at 335,
     * below the numbers from 424 that all architectures share. */
    uint32_t number = syscall->numbers[ABI_X86_64];

    return number != SYSCALL_ABSENT &&
           (number > 450 || (number >= 335 && number < 424));
}

/* An operation's constant is named after its call: SYS_BIND, IPCOP_SEMOP. */
static bool operation_is(const struct constant *operation,
                         const struct syscall *syscall)
{
    return strcasecmp(strchr(operation->name, '_') + 1, syscall->name) == 0;
}

const struct syscall *syscall_multiplexer(const struct syscall *syscall,
                                          uint32_t *ret_operation)
{
    static const char *const names[] = {"socketcall", "ipc"};

    for (size_t i = 0; syscall && i < COUNT_OF(names); i++) {
        const struct syscall *multiplexer = syscall_by_name(names[i]);

        array_each(operation, multiplexer->filtered[0].names) {
            if (operation_is(operation, syscall)) {
                *ret_operation = operation->value;
                return multiplexer;
            }
        }
    }
    return NULL;
}

const struct syscall *syscall_of_socketcall(uint32_t number)
{
    array_each(operation, &socket_calls) {
        for (size_t i = 0; operation->value == number && i < syscall_count;
             i++) {
            if (operation_is(operation, &syscalls[i])) {
                return &syscalls[i];
            }
        }
    }
    return NULL;
}

bool syscall_is(const struct syscall *syscall, const char *name)
{
    return syscall && strcmp(syscall->name, name) == 0;
}

enum syscall_role call_stage_role(const struct call *call)
{
    return call->abi == ABI_NATIVE
               ? syscall_role(syscall_by_number(call->abi, call->number))
               : ROLE_NONE;
}

enum syscall_role syscall_role(const struct syscall *syscall)
{
    return syscall ? syscall->role : ROLE_NONE;
}

bool syscall_has_operands(const struct syscall *syscall)
{
    return syscall && syscall->operands[0].kind != OPERAND_NONE;
}

size_t syscall_filtered_count(const struct syscall *syscall)
{
    size_t count = 0;

    while (syscall && count < SYSCALL_FILTERED_LIMIT &&
           syscall->filtered[count].kind != ARGUMENT_NONE) {
        count++;
    }
    return count;
}

const struct argument *syscall_argument(const struct syscall *syscall,
                                        unsigned index)
{
    for (size_t i = 0; i < syscall_filtered_count(syscall); i++) {
        if (syscall->filtered[i].index == index) {
            return &syscall->filtered[i];
        }
    }
    return NULL;
}
