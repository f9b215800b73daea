/* How the kernel queues signals. */
#pragma once

#include <signal.h>
#include <stdbool.h>

static inline bool signal_is_stop(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* Whether a second one is dropped while the first is pending. */
static inline bool signal_merges(int signal)
{
    return signal <= SIGSYS;
}

/* The signals that discard this one while it is pending, and that it discards.
 */
static inline sigset_t signal_opposites(int signal)
{
    sigset_t set;

    sigemptyset(&set);
    if (signal == SIGCONT) {
        sigaddset(&set, SIGTSTP);
        sigaddset(&set, SIGTTIN);
        sigaddset(&set, SIGTTOU);
    } else if (signal_is_stop(signal)) {
        sigaddset(&set, SIGCONT);
    }
    return set;
}
