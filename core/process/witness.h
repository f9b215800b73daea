/* A second process in snug's process group. A signal that reached it too was
 * sent to the whole group, and so has reached the tool already. */
#pragma once

#include "core/base/error.h"

#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t pid;
    int channel;
};

/* The caller must have every signal blocked. */
int witness_start(struct witness *ret_witness, struct error *error);
bool witness_saw(const struct witness *witness, const siginfo_t *signal);
/* While snug is stopped, continues it if someone continues or kills the
 * process, which cannot act on that without its tracer. Zero ends the watch. */
void witness_watch(const struct witness *witness, pid_t process);
void witness_stop(struct witness *witness);
