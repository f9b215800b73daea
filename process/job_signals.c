/* snug's own signals: blocking them, and stopping or ending as the tool did. */
#include "process/job.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static struct {
    bool saved;
    sigset_t mask;
    struct sigaction child;
} inherited;

void job_block_signals(void)
{
    sigset_t all;

    if (!inherited.saved) {
        inherited.saved = true;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, &inherited.mask);
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL},
                  &inherited.child);
    }
}

void job_restore_signals(void)
{
    sigaction(SIGCHLD, &inherited.child, NULL);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
}

void job_raise(int signal)
{
    struct sigaction before;
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, signal);
    int changed =
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    kill(getpid(), signal);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
    if (changed == 0) {
        sigaction(signal, &before, NULL);
    }
}

void job_exit(struct outcome outcome)
{
    if (outcome.signal) {
        fflush(NULL);
        prctl(PR_SET_DUMPABLE, 0L);
        job_raise(outcome.signal);
        /* The first process of a PID namespace cannot signal itself. */
        exit(128 + outcome.signal);
    }
    exit(outcome.status);
}
