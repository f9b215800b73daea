/* What snug knows about each system call. The rows are in table.def. */
#pragma once

#include "lib/syscall/abi.h"
#include "lib/syscall/constants.h"
#include "lib/syscall/tracing.h"

#include <stddef.h>

enum {
    SYSCALL_FILTERED_LIMIT = 3
};

#define SYSCALL_ABSENT UINT32_MAX

enum syscall_class {
    CLASS_DESCRIPTORS,
    CLASS_POLLING,
    CLASS_ASYNC_IO,
    CLASS_FILES,
    CLASS_FILE_CHANGES,
    CLASS_MEMORY,
    CLASS_THREADS,
    CLASS_PROCESSES,
    CLASS_EXEC,
    CLASS_SIGNALS,
    CLASS_TIME,
    CLASS_NETWORK,
    CLASS_IPC,
    CLASS_INFORMATION,
    CLASS_SETTINGS,
    CLASS_PRIVILEGE,
    CLASS_SANDBOX,
    CLASS_DEBUG,
    CLASS_ADMIN,
    CLASS_OBSOLETE,
    CLASS_COUNT,
};

enum argument_kind {
    ARGUMENT_NONE,
    ARGUMENT_BITS,     /* a command or a flag set: the bits under the mask */
    ARGUMENT_PRESENCE, /* a pointer or an id: only whether it is zero */
    ARGUMENT_POINTED,  /* flags in the word that it points to */
};

/* An argument that is worth recording and filtering. */
struct argument {
    enum argument_kind kind;
    uint8_t index;
    uint64_t mask;
    const struct constant_set *names;
    /* Its names depend on the value of the call's first filtered argument. */
    bool scoped;
    /* Bits that the mask once had, and stored rules still compare. */
    uint32_t spare;
};

/* For a call that sends a signal, what its first argument names. */
enum signal_target {
    SIGNALS_NOTHING,
    SIGNALS_PROCESS, /* or a process group, if it is zero or negative */
    SIGNALS_THREAD,
    SIGNALS_PIDFD,
};

/* Why a filter cannot see what a call does. */
enum opacity {
    OPAQUE_NO,
    /* Its flags are in memory. Given ENOSYS, libc makes an older call. */
    OPAQUE_LIBC_FALLS_BACK,
    OPAQUE_TOOL_FALLS_BACK, /* the same, but that is left to each program */
    OPAQUE_RING, /* its requests are in memory shared with the kernel */
};

/* The top of table.def explains the fields. */
struct syscall {
    const char *name;
    uint32_t numbers[ABI_COUNT];
    enum syscall_class class;
    const char *signature;
    struct argument filtered[SYSCALL_FILTERED_LIMIT];
    struct operand operands[SYSCALL_OPERAND_LIMIT];
    enum signal_target signals;
    enum syscall_role role;
    enum opacity opaque;
    const char *fall_back;
    const char *arm64;
    const char *arm64_for;
};

/* One call, as a filter sees it. */
struct call {
    enum abi abi;
    uint32_t number;
    uint64_t arguments[SYSCALL_ARGUMENTS];
};

extern const struct syscall syscalls[];
extern const size_t syscall_count;
extern const char *const syscall_class_names[CLASS_COUNT];

const struct syscall *syscall_by_name(const char *name);
const struct syscall *syscall_by_number(enum abi abi, uint32_t number);
/* The number that a filter sees, or SYSCALL_ABSENT. */
uint32_t syscall_number(const struct syscall *syscall, enum abi abi);
/* The closest name to a misspelt one, or NULL. */
const char *syscall_suggest(const char *name);
/* The x86-64 number of the newest call in the table. */
uint32_t syscall_newest_number(void);
/* Whether the libseccomp of an ordinary distribution may lack its name. */
bool syscall_is_recent(const struct syscall *syscall);

/* i386 can make some calls through socketcall or ipc, whose first argument is
 * then the operation's number. Each of these returns NULL if there is no such
 * call. */
const struct syscall *syscall_multiplexer(const struct syscall *syscall,
                                          uint32_t *ret_operation);
const struct syscall *syscall_of_socketcall(uint32_t number);

/* ROLE_NONE unless the call is native, since snug can give no other program a
 * second filter. */
enum syscall_role call_stage_role(const struct call *call);

/* These accept NULL, for a number that the table does not know. */
bool syscall_is(const struct syscall *syscall, const char *name);
enum syscall_role syscall_role(const struct syscall *syscall);
bool syscall_has_operands(const struct syscall *syscall);
size_t syscall_filtered_count(const struct syscall *syscall);
const struct argument *syscall_argument(const struct syscall *syscall,
                                        unsigned index);
