/* From the lines of an strace log to its calls: each whole again, with its
 * task, in the order in which they began. */
#pragma once

#include "lib/syscall/table.h"
#include "tracer/logs/lines.h"

#define NO_TASK UINT32_MAX

/* Its strings point into the log's lines. */
struct strace_call {
    const struct syscall *syscall; /* NULL if strace had only a number */
    const char *head;              /* the arguments shown at entry */
    const char *tail;              /* the piece that has the result, or NULL */
    const char *result;            /* NULL if it never returned */
    uint32_t line;
    uint32_t number; /* SYSCALL_ABSENT if the log does not say */
    uint32_t task;
    uint32_t child; /* the task that it made, or NO_TASK */
    enum abi abi;   /* ABI_COUNT if the log does not say */
    bool exposed;   /* the tool's output may have landed inside it */
};

struct strace_task {
    int pid;
    enum abi abi;   /* the mode that strace last gave for it, or ABI_COUNT */
    size_t pending; /* its unfinished call's position plus one, or zero */
    bool root;      /* no other task was alive when it appeared */
    bool born;      /* the call that made it is in the log */
    bool seen;      /* it has a line of its own */
    bool ended;
};

struct strace_calls {
    ARRAY(struct strace_call) list;
    ARRAY(struct strace_task) tasks;
    bool attached; /* strace said so before the first call */
    bool summary;  /* the table of -c or -C is there */
    bool cut;      /* the last call is unfinished, with no word from strace */
    /* The lines that are not strace's, or not wholly. */
    size_t foreign;
    size_t first_foreign;
};

#define AUTO_STRACE_CALLS CLEANUP(strace_calls_done) struct strace_calls

void strace_calls_done(struct strace_calls *calls);
/* A failure is about the last line that was read. */
int strace_calls_read(struct lines *lines, struct strace_calls *calls,
                      struct error *error);
bool strace_is_summary(const char *line);
bool strace_call_is_exec(const struct strace_call *call);
/* Whether it is an exec that succeeded. */
bool strace_call_executed(const struct strace_call *call);
