/* The kernel does not say whether a signal was sent to a process or to its
 * whole group. The probe is an idle child in snug's group that finds out: a
 * signal that reached it too went to the group, so the tool has it already. */
#pragma once

#include "lib/util/error.h"

#include <signal.h>
#include <stdbool.h>

struct pgrp_probe {
    pid_t pid;
    int socket;
};

/* The caller must have every signal blocked, so that they queue in the probe.
 */
int pgrp_probe_start(struct pgrp_probe *ret_probe, struct error *error);
/* Whether the probe got the same signal from the same sender. */
bool pgrp_probe_received(const struct pgrp_probe *probe, const siginfo_t *info);
/* A tracee cannot act on SIGCONT or SIGKILL while its tracer is stopped. So the
 * probe watches this process, and continues snug when the process gets either.
 * Zero ends the watch. */
void pgrp_probe_watch(const struct pgrp_probe *probe, pid_t process);
void pgrp_probe_stop(struct pgrp_probe *probe);
