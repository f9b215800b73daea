/* Standing between a command and whoever started snug: signals go in once,
 * stops come out, and what outlives the command is named and seen out. */
#pragma once

#include "core/base/clock.h"
#include "core/process/launch.h"
#include "core/process/proc.h"
#include "core/process/terminal.h"
#include "core/process/witness.h"

#include <stdint.h>

typedef void relay_list_fn(void *context, pid_list *processes);

struct relay_options {
    notify_fn *notify;
    /* Ctrl-C and SIGTERM end the survivors, so that a trace gets written. */
    bool interruptible;
    int64_t linger_ms;   /* how long survivors may live; negative for ever */
    int64_t duration_ms; /* how long to stay attached, if positive */
};

struct relay {
    struct relay_options options;
    relay_list_fn *list; /* gives every live process of the tree */
    void *context;

    pid_t root;
    pid_t own_group; /* the one that the tool was born in, if not snug's */
    struct outcome outcome;
    int64_t ended_at; /* zero while the root lives */
    int64_t kill_at;  /* zero for never */
    bool killing;     /* whatever is left, or is yet to be born, must die */
    bool attached;    /* there is no root, and nothing is passed on */
    bool unborn;      /* the root is a stand-in, so signals are left pending */
    int64_t leave_at; /* zero for never */
    int64_t stop_asked_at; /* zero unless a stop signal awaits its effect */
    bool survivors_named;
    bool interrupted;
    struct witness witness;
    struct terminal terminal;
};

void relay_block_signals(void);
/* Back to what snug inherited. */
void relay_restore_signals(void);

/* The first three members must be set. */
int relay_open(struct relay *relay, pid_t root, struct error *error);
/* Gives an unborn root's place, and the signals that waited, to a process that
 * has yet to run. */
void relay_note_birth(struct relay *relay, pid_t root);
/* In place of relay_open, for watching what snug did not start. */
void relay_attach(struct relay *relay);
bool relay_is_over(const struct relay *relay);
/* If snug ended the tree, this also puts the terminal back. */
void relay_close(struct relay *relay);

/* Waits for a signal, input on the descriptor (if not negative) or the time
 * given (if not negative), and does whatever has fallen due. */
void relay_wait(struct relay *relay, int descriptor, int64_t limit_ms);
/* Whether a signal to snug's process group reaches it. */
bool relay_is_in_job(const struct relay *relay, pid_t process);
/* Whether the job was lately told to stop, as by Ctrl-Z. */
bool relay_stop_asked(const struct relay *relay);
bool relay_continue_is_pending(void);
void relay_note_end(struct relay *relay, const siginfo_t *end);
/* Stops snug as the root stopped, and returns when snug is continued. */
void relay_mirror_stop(struct relay *relay, int signal);
void relay_kill_all(struct relay *relay);

/* Exits with the status, or dies of the signal. */
void relay_leave(struct outcome outcome) __attribute__((noreturn));
