/* What the ptrace back end does when a task stops in a call. */
#pragma once

#include "process/tree.h"
#include "tracer/ptrace/check.h"
#include "tracer/recorder.h"

struct traced_task {
    struct task task;
    bool recording;
    bool entered;     /* the call that it is in has been recorded */
    uint32_t refusal; /* the errno action that ends this call, or zero */
    bool deferred;    /* its last call opened what may be a probe of nscd */
    struct call deferred_call;
    struct stack_sample deferred_sample;
    bool logging; /* its uses are logged as it returns */
    struct call leaving_call;
    bool awaited; /* no such call has succeeded yet, so its result counts */
    struct sighting_key awaited_key;
    struct suspect suspect;
    const char *program;
};

struct ptracer {
    struct tree tree;
    struct recorder *recorder;
    struct check *check; /* NULL for a plain trace */
    bool filtering;      /* the tasks carry snug's filter */
    bool foreign_filter; /* some task carries another */
    /* With --only, the programs that ran as the tool, and those that ran as the
     * rest of the command. */
    struct strset selected;
    struct strset passed_over;
};

void ptrace_log_uses(struct use_log *log, pid_t task, const struct call *call,
                     int64_t result);
/* Notes a socket that is aimed at a DNS server. */
void ptrace_note_question(struct use_log *log, pid_t task,
                          const struct call *call,
                          const struct operand_value *value);
/* The inode of such a socket, if the call takes data from it; else zero. */
uint64_t ptrace_find_answering(const struct use_log *log, pid_t task,
                               const struct call *call);
void ptrace_log_answer(struct use_log *log, pid_t task, const struct call *call,
                       int64_t result);
/* For check --events: holds the uses that were just logged against the plan.
 * The call may be NULL. */
void ptrace_judge_uses(const struct ptracer *ptracer, const struct task *task,
                       const struct call *call);
/* Whether the call would signal a process, but none that is being recorded. */
bool ptrace_signals_outside(const struct tree *tree, const struct task *task,
                            const struct call *call);
void ptrace_on_call(struct tree *tree, struct task *task);
/* Records the deferred socket call, if any, now that its purpose is known. */
void ptrace_settle_deferred(struct ptracer *ptracer, struct traced_task *task,
                            bool nscd_probe);
