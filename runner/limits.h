/* --timeout, --memory and --processes. A tree that passes one is killed.
 *
 * The supervisor always measures and counts, so a tool gains little by leaving
 * its cgroup. A cgroup adds a bound that the kernel keeps between two looks. */
#pragma once

#include "lib/plan/plan.h"
#include "process/alarm.h"
#include "process/tree.h"
#include "runner/cgroup.h"

/* Each task of the tree must start with this. */
struct limited_task {
    struct task task;
    uint64_t space; /* the same for tasks that share their memory */
    bool exiting;
};

struct limits {
    struct tree *tree;
    const struct plan *plan;
    uint64_t bytes;
    uint64_t tasks;
    int64_t deadline;  /* by clock_now_ms, or INT64_MAX for never */
    int64_t next_poll; /* the same */
    struct alarm wake;
    struct alarm last_resort;
    struct cgroups cgroups;
    int tmpfs;         /* the sandbox's, or -1 */
    uint64_t spaces;   /* how many there have been */
    pid_list zombies;  /* with some that have since been reaped */
    enum limit passed; /* LIMIT_COUNT for none */
};

/* Starts the clock. limits_finish must follow, even after a failure. */
int limits_init(struct limits *limits, struct tree *tree,
                const struct plan *plan, struct error *error);

/* For the tree's hooks. */
void limits_note_birth(struct limits *limits, struct task *task,
                       const struct task *parent);
int limits_note_exec(struct limits *limits, struct task *task,
                     struct error *error);
void limits_note_end(struct limits *limits, const struct task *task,
                     const siginfo_t *end);
int64_t limits_check(struct limits *limits);

/* Gives an account of how each limit was kept, and releases everything. A limit
 * that was passed replaces the status, and the user is told, unless something
 * outranks it. */
void limits_finish(struct limits *limits, bool outranked,
                   struct outcome *outcome, struct limits_outcome *account);
