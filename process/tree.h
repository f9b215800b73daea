/* Following every task of a process tree with ptrace. */
#pragma once

#include "lib/plan/plan.h"
#include "process/job.h"

/* A thread. A client may embed this at the start of a larger struct, of
 * tree_hooks.task_size bytes, which starts out zeroed. */
struct task {
    pid_t id;
    pid_t process;
    bool stepping;    /* it stops on entering and on leaving each call */
    bool leaving;     /* it stops on leaving the call that it is in */
    bool parked;      /* a hook keeps it in its stop, until tree_resume */
    bool adopted;     /* no fork event named it, so its parent is a guess */
    enum stage stage; /* as its client last set it */
    int stop_signal;  /* not zero while job control has it stopped */
    int64_t held_at;  /* not zero while it awaits its parent's fork event */
    int held_status;
};

struct tree;

/* Any may be NULL. The task is stopped in executed, called and exiting. */
struct tree_hooks {
    size_t task_size;
    /* The parent is NULL for a root, or if it died before it could be known. */
    void (*born)(struct tree *tree, struct task *task, struct task *parent);
    void (*executed)(struct tree *tree, struct task *task);
    /* At a seccomp stop, and at both stops of a stepping task. */
    void (*called)(struct tree *tree, struct task *task);
    void (*signalled)(struct tree *tree, struct task *task, int signal);
    void (*exiting)(struct tree *tree, struct task *task);
    /* The task is a zombie, not yet reaped. This costs a second wait for every
     * event. */
    void (*ended)(struct tree *tree, struct task *task, const siginfo_t *end);
    /* Just before its record is freed. */
    void (*forgotten)(struct tree *tree, struct task *task);
    /* Before snug sleeps or stops, and now and then while it is busy. Returns
     * how many milliseconds it may sleep, or -1 for any time. */
    int64_t (*pausing)(struct tree *tree);
};

/* A descriptor to serve while the tree runs. read is called whenever there is
 * input, and once more for what is left when the tree has ended. It returns
 * false at the end of the file, and is then not called again. */
struct tree_watch {
    int fd;
    bool (*read)(void *context); /* NULL if there is nothing to watch */
    void *context;
};

struct tree {
    const struct tree_hooks *hooks;
    struct job_options options;
    struct tree_watch watch;
    struct job *job;
    ARRAY(struct task *) tasks; /* in order of id */
    size_t held;                /* how many tasks have held_at set */
    pid_t reaper;               /* a sandbox's init, which forks the root */
    pid_t newborn;  /* of the last fork event, until the loop looks */
    bool owned;     /* snug started it */
    bool spinning;  /* polls briefly before it sleeps */
    bool forbidden; /* tree_run failed because ptrace is not allowed */
};

/* Releases the child and follows it until no task is left. The hooks and the
 * options must be set. The tree dies if snug does. */
int tree_run(struct tree *tree, struct launch *launch,
             struct outcome *ret_outcome, struct error *error);

/* Kills every task, and any that is born later. */
void tree_kill(struct tree *tree);

/* Follows a running process, its threads and its descendants, until they end
 * or the user ends the trace. They go on unharmed. */
int tree_attach(struct tree *tree, pid_t root, struct error *error);

/* The steps that tree_run and tree_attach share. */
int tree_seize(struct tree *tree, pid_t process, pid_t id);
int tree_follow(struct tree *tree, struct error *error);
void tree_close(struct tree *tree);

/* The steps of tree_follow. tree_serve handles one event of this task, or of
 * any if it is zero. It returns the id of the task that had one, zero if none
 * did, or a negative errno. */
pid_t tree_serve(struct tree *tree, pid_t which);
void tree_serve_watch(struct tree_watch *watch);
/* Resumes the new tasks whose parent's fork event is not going to come. */
void tree_release_overdue(struct tree *tree);

/* Whether any task is not stopped by job control. */
bool tree_is_running(struct tree *tree);
struct task *tree_find(const struct tree *tree, pid_t id);
void tree_resume(struct task *task);
/* Makes a running task stop and resume, so that a change to it takes effect. */
void tree_interrupt(const struct task *task);
