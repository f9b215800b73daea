/* Job control. snug stands between a shell and the command, and should be
 * invisible to both: each signal reaches the command once, snug stops when the
 * command does, and it exits in the same way.
 *
 * The root is the process that runs the command. Survivors are its descendants
 * that outlive it. */
#pragma once

#include "process/launch.h"
#include "process/proc.h"
#include "process/terminal.h"

#include <signal.h>

struct job_options {
    notify_fn *notify;
    /* Ctrl-C and SIGTERM end the survivors, so that a trace gets written. */
    bool interruptible;
    int64_t linger_ms;   /* how long survivors may live; negative for ever */
    int64_t duration_ms; /* how long to stay attached, if positive */
};

enum {
    JOB_ANY_PGRP = -1
};

/* How a job asks its owner, which follows the processes, about them. */
struct job_hooks {
    void (*list_processes)(void *context, pid_list *processes);
    /* Whether a task in this process group is not stopped. Only job_sync_stop
     * calls it. */
    bool (*any_running)(void *context, pid_t pgrp);
};

struct job;

struct job *job_create(const struct job_options *options,
                       const struct job_hooks *hooks, void *context);
/* Also restores the terminal, if snug killed the processes. Accepts NULL. */
void job_destroy(struct job *job);

/* Takes charge of snug's child. If the child is a sandbox's init, which has yet
 * to fork the root, pass root_pending and call job_set_root at that fork. */
int job_start(struct job *job, pid_t child, bool root_pending,
              struct error *error);
/* Sends the root the signals that arrived before it existed. The root must not
 * have run yet. */
void job_set_root(struct job *job, pid_t root);
/* Replaces job_start for processes that snug did not start. Such a job has no
 * root and forwards no signal. */
void job_attach(struct job *job);
/* Whether Ctrl-C or --duration has ended an attached job, or job_kill was
 * refused. Then only snug's exit can kill its tracees. */
bool job_should_detach(const struct job *job);

/* Acts on deadlines that have passed, then waits for a signal and forwards it.
 * Input on fd or the timeout also ends the wait; either may be -1 for none. */
void job_wait(struct job *job, int fd, int64_t timeout_ms);
/* The two halves of job_wait. Process 1 adopts every orphan, even one that is
 * no part of the job, and the search for them visits every tracee. */
void job_reap_orphans(struct job *job);
pid_t job_sleep(struct job *job, int fd, int64_t timeout_us);
/* Takes a pending SIGCHLD. Like job_sleep, it returns the task that the signal
 * names, or zero. The events of other tasks may have merged with it. */
pid_t job_poll_child(struct job *job);
/* Call this before a tracee gets a signal. If snug has a copy, it is dealt with
 * now, so that no signal that is sent in answer can merge with it. */
void job_note_delivery(struct job *job, int signal);

/* An owner that uses ptrace gets the wait statuses itself, and reports them
 * with these two. job_sync_stop stops snug once the job has stopped, and
 * returns true while it needs to be called again soon. */
void job_note_exit(struct job *job, const siginfo_t *status);
bool job_sync_stop(struct job *job, int root_stop_signal);
/* Does the work of both for an owner that does not use ptrace. */
void job_poll_root(struct job *job);

/* Kills every process. The owner must kill any that appears afterwards. */
void job_kill(struct job *job);
bool job_is_killing(const struct job *job);

pid_t job_root(const struct job *job);
bool job_root_exited(const struct job *job);
/* These two are valid once the root has exited. */
int64_t job_ms_since_exit(const struct job *job);
struct outcome job_outcome(const struct job *job);

/* snug's own signals, which belong to the process and not to one job. */
void job_block_signals(void);
/* Restores the mask and the SIGCHLD action that snug inherited. */
void job_restore_signals(void);
/* Takes the signal's default action, even if it is blocked or ignored. */
void job_raise(int signal);
/* Exits with the status, or dies of the signal. */
void job_exit(struct outcome outcome) __attribute__((noreturn));
