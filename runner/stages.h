/* Stacks the serving filter on each process as it becomes ready: at its first
 * wait after any listen in the tree.
 *
 * Until then the process is stepped. A filter that stopped it at each wait
 * would do so for the rest of its life. */
#pragma once

#include "process/detour.h"
#include "process/tree.h"
#include "runner/stage_image.h"

#include <sys/ptrace.h>

/* What a task is doing on snug's behalf. */
enum errand {
    ERRAND_NONE,
    ERRAND_MAP,
    ERRAND_TRAP,
    ERRAND_SWITCH,
};

/* What the threads of a process share. */
struct staged_process {
    size_t tasks;
    bool serving;
    enum errand errand; /* of one thread at a time */
    bool fresh;         /* its program has yet to make a call */
    uint64_t image;     /* its address, or zero if it could not be written */
    bool foreign;       /* its program is not native */
    bool trapped;
    uint64_t stops;
    uint64_t filters; /* how many it had as its last errand began */

    char *name;
    bool listened;
    int64_t due_ms; /* zero once it is past */
};

struct staged_task {
    struct staged_process *process; /* NULL while it runs snug's own code */
    enum errand errand;
    struct detour detour;
    bool listening; /* it is in a listen, and stops on leaving it */
    /* It has stopped since the switch, so its next child has the filter. */
    bool passes_filter_on;
    struct call parked_call;
};

struct stages {
    /* The caller sets these. */
    struct tree *tree;
    const struct stage_image *image;
    struct staged_task *(*part_of)(struct task *task);
    notify_fn *remark;

    bool listened;
    bool switched;      /* some process has */
    int64_t due_ms;     /* when some process may be overdue, or zero */
    struct strset told; /* the programs that are known not to be ready */
};

/* The parent may be NULL. */
void stages_adopt(struct stages *stages, struct task *task,
                  struct task *parent);
void stages_note_exec(struct stages *stages, struct task *task);
void stages_forget(struct stages *stages, struct task *task);
/* Brings the task's stage up to date. */
void stages_refresh(const struct stages *stages, struct task *task);
/* At each stop in a call. After a failure the tree must be killed. */
int stages_serve(struct stages *stages, struct task *task,
                 const struct __ptrace_syscall_info *info, struct error *error);
/* Gives the failure of a task that a filter killed on an errand. */
int stages_explain_kill(const struct task *task, struct error *error);
void stages_done(struct stages *stages);
