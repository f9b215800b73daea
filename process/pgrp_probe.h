/* The kernel does not say whether a signal was sent to a process or to its
 * whole group. The probe is an idle child in snug's group that finds out: a
 * signal that reached it too went to the group, so the tool has it already. */
#pragma once

#include "lib/util/error.h"

#include <signal.h>
#include <stdbool.h>

/* A signal as the probe got it. */
struct probe_copy {
    int signal; /* zero for none */
    int code;
    pid_t sender;
};

struct pgrp_probe {
    pid_t pid;
    int socket;
    /* Copies of real-time signals that are further back in snug's queue. */
    struct probe_copy early[NSIG];
    bool crossed; /* see pgrp_probe_note_forwarded */
};

/* The caller must have every signal blocked, so that they queue in the probe.
 */
int pgrp_probe_start(struct pgrp_probe *ret_probe, struct error *error);
/* Whether a signal that snug has just taken went to the group. A later one that
 * the kernel would have merged with it, or that cancels it, is taken too, and
 * may replace it. */
bool pgrp_probe_resolve(struct pgrp_probe *probe, siginfo_t *info);
/* A stop signal that snug passes on can land after a SIGCONT that was sent to
 * the group later, or the reverse. If that may have happened, the later one
 * will count as sent to snug alone, so that it has the last word. */
void pgrp_probe_note_forwarded(struct pgrp_probe *probe, int signal);
/* A tracee cannot act on SIGCONT or SIGKILL while its tracer is stopped. So the
 * probe watches this process, and continues snug when the process gets either.
 * Zero ends the watch. */
void pgrp_probe_watch(const struct pgrp_probe *probe, pid_t process);
void pgrp_probe_stop(struct pgrp_probe *probe);

/* After this, snug has its own copy of any signal to the group that the probe
 * or the tool had before. */
void pgrp_await_senders(void);
