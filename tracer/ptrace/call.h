/* What the ptrace back end does when a task stops in a call. */
#pragma once

#include "lib/syscall/readiness.h"
#include "process/inject.h"
#include "process/tree.h"
#include "tracer/ptrace/check.h"
#include "tracer/recorder.h"

enum sealing {
    SEALING_NOT_BEGUN,
    SEALING_BEGUN,
    SEALING_DONE,
    SEALING_FAILED,
};

/* What the threads of a process share. */
struct traced_process {
    size_t tasks;
    enum sealing sealing;
    enum phase phase;    /* a seal holds only for the one in which it began */
    bool foreign_filter; /* some thread carries a filter that is not snug's */
    struct pace *pace;   /* NULL unless it may be sealed */
};

struct traced_task {
    struct task task;
    struct traced_process *process;
    /* It has left a call since its process got the late filter, so any child
     * that it reports from now on has that filter too. */
    bool sealed;
    struct injection injection;
    enum phase injected; /* the phase of the filter that it is loading */
    uint32_t tree;       /* each program that --only selects has its own */
    struct readiness readiness;
    bool recording;
    bool entered;     /* the call that it is in has been recorded */
    uint32_t refusal; /* the errno action that ends this call, or zero */
    bool deferred;    /* its last call opened what may be a probe of nscd */
    struct call deferred_call;
    struct stack_sample deferred_sample;
    bool postponed; /* its call is skipped for now, and then made again */
    bool logging;   /* its uses are logged as it returns */
    struct call leaving_call;
    bool awaited; /* no such call has succeeded yet, so its result counts */
    struct sighting_key awaited_key;
    struct suspect suspect;
    const char *program;
};

struct sealer {
    uint32_t after; /* zero if the first filter stops at all that matters */
    struct lookup paces;
    /* Each is empty if the trace has changed since. */
    struct filter filters[PHASE_COUNT];
};

struct ptracer {
    struct tree tree;
    struct recorder *recorder;
    struct check *check; /* NULL for a plain trace */
    struct sealer sealer;
    uint32_t trees;      /* how many there have been */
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

/* These are in ready.c. The parent may be NULL. */
void ready_adopt(struct ptracer *ptracer, struct traced_task *task,
                 struct traced_task *parent);
/* For a task that is recorded from now on, before it is marked as such. */
void ready_note_exec(struct ptracer *ptracer, struct traced_task *task);
/* A wait takes effect before its call is recorded, and a listen after. */
void ready_enter_call(struct ptracer *ptracer, struct traced_task *task,
                      const struct call *call);
void ready_pass_call(struct ptracer *ptracer, const struct traced_task *task,
                     const struct call *call);
void ready_note_signal(struct tree *tree, struct task *task, int signal);

/* The rest is in seal.c. The parent may be NULL. */
void seal_adopt(struct ptracer *ptracer, struct traced_task *task,
                const struct traced_task *parent);
void seal_forget(const struct ptracer *ptracer, struct traced_task *task);
void seal_note_exec(struct ptracer *ptracer, struct traced_task *task);
/* Voids the seal of a process whose stage has moved on. */
void seal_follow_stage(struct ptracer *ptracer, struct traced_task *task,
                       const struct traced_task *stopped);
/* A call is new if it changed the trace's sightings. */
void seal_note_call(struct ptracer *ptracer, struct traced_task *task,
                    bool is_new);
/* On entering a call. Returns true if the late filter is injected first. */
bool seal_begin(struct ptracer *ptracer, struct traced_task *task,
                const struct call *call);
void seal_advance(const struct ptracer *ptracer, struct traced_task *task,
                  int64_t result);
/* Steps the task or not, as it now needs. It must be between two calls. */
void seal_choose_steps(const struct ptracer *ptracer, struct traced_task *task);
/* Starts stepping every thread. The stopped task needs no interrupt. */
void seal_step_process(const struct ptracer *ptracer,
                       const struct traced_process *process,
                       const struct traced_task *stopped);
void sealer_done(struct sealer *sealer);
