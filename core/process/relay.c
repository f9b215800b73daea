#include "core/process/relay.h"

#include "core/process/proc.h"

#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Most children that outlive the command end within this. */
    NAMING_DELAY_MS = 200,
    /* Time for survivors to shut down, which is worth tracing. */
    GRACE_MS = 2000,
    /* A tool that handles a stop signal may choose not to stop. */
    STOP_MEMORY_MS = 5000,
    NAMES_SHOWN = 5,
};

static struct {
    bool saved;
    sigset_t mask;
    struct sigaction child;
} inherited;

int64_t relay_now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000 + 1;
}

void relay_block_signals(void)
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

void relay_restore_signals(void)
{
    sigaction(SIGCHLD, &inherited.child, NULL);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
}

int relay_open(struct relay *relay, pid_t root, struct error *error)
{
    relay->root = root;
    /* The tool runs as the same user, and could otherwise write to the memory
     * of these two unconfined processes. */
    if (prctl(PR_SET_DUMPABLE, 0L) < 0) {
        return error_system(error, "cannot protect snug's memory");
    }
    return witness_start(&relay->witness, error);
}

void relay_attach(struct relay *relay)
{
    int64_t duration_ms = relay->options.duration_ms;

    relay_block_signals();
    relay->attached = true;
    relay->leave_at = duration_ms > 0 ? relay_now_ms() + duration_ms : 0;
    relay->options.notify("attached; %s ends the trace",
                          duration_ms > 0 ? "Ctrl-C or --duration" : "Ctrl-C");
}

bool relay_is_over(const struct relay *relay)
{
    return relay->attached &&
           (relay->interrupted ||
            (relay->leave_at && relay_now_ms() >= relay->leave_at));
}

void relay_close(struct relay *relay)
{
    witness_stop(&relay->witness);
}

static void take_default_action(int signal)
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

static bool is_stop(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static bool is_ending(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

static void pass_to(pid_t process, const siginfo_t *info, bool to_group)
{
    if (to_group && getpgid(process) == getpgrp()) {
        return;
    }
    if (info->si_code == SI_QUEUE) {
        sigqueue(process, info->si_signo, info->si_value);
    } else {
        kill(process, info->si_signo);
    }
}

static void pass_up(const siginfo_t *info)
{
    if (getppid() > 0) {
        pass_to(getppid(), info, false);
    }
}

static bool root_ignores(const struct relay *relay, int signal)
{
    return !relay->ended_at &&
           proc_status(relay->root, "SigIgn", 16, 0) >> (signal - 1) & 1;
}

bool relay_stop_asked(const struct relay *relay)
{
    return relay->stop_asked_at &&
           relay_now_ms() - relay->stop_asked_at < STOP_MEMORY_MS;
}

bool relay_continue_is_pending(void)
{
    sigset_t pending;

    return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT) == 1;
}

static void pass_on(struct relay *relay, const siginfo_t *info)
{
    bool to_group = witness_saw(&relay->witness, info);
    int signal = info->si_signo;
    AUTO_ARRAY pid_list survivors = {0};

    if (signal == SIGCONT) {
        relay->stop_asked_at = 0;
    } else if (is_stop(signal) && !root_ignores(relay, signal)) {
        relay->stop_asked_at = relay_now_ms();
    }
    /* Some servers tell their parent that they are ready. */
    if (!to_group && !relay->ended_at && info->si_code <= 0 &&
        info->si_pid == relay->root) {
        pass_up(info);
        return;
    }
    bool ending = is_ending(signal);
    if (!relay->ended_at) {
        relay->interrupted |= ending;
        pass_to(relay->root, info, to_group);
        return;
    }
    relay->list(relay->context, &survivors);
    array_each(process, &survivors) {
        if (!proc_is_listed(&survivors,
                            (pid_t)proc_status(*process, "PPid", 10, 0))) {
            pass_to(*process, info, to_group);
        }
    }
    if (ending && relay->options.interruptible) {
        int64_t due = relay_now_ms() + (relay->interrupted ? 0 : GRACE_MS);

        relay->kill_at =
            relay->kill_at && relay->kill_at < due ? relay->kill_at : due;
        relay->interrupted = true;
    }
}

static bool is_for_the_tool(const struct relay *relay, const siginfo_t *info)
{
    bool from_process = info->si_code <= 0;

    if (from_process) {
        return info->si_pid != getpid() && info->si_pid != relay->witness.pid;
    }
    return info->si_signo != SIGCHLD;
}

static void name_survivors(struct relay *relay, const char *what,
                           const char *advice)
{
    AUTO_ARRAY pid_list survivors = {0};
    AUTO_WORDS names = {0};
    AUTO_TEXT list = {0};

    relay->survivors_named = true;
    relay->list(relay->context, &survivors);
    array_each(process, &survivors) {
        AUTO_FREE char *name = proc_name(*process);
        AUTO_FREE char *entry = string_format("%s (pid %d)", name, *process);

        words_add(&names, entry);
    }
    if (names.count && relay->options.notify) {
        words_join(&names, NAMES_SHOWN, &list);
        relay->options.notify("the command has ended; %s %s%s", what, list.data,
                              advice);
    }
}

void relay_kill_all(struct relay *relay)
{
    AUTO_ARRAY pid_list processes = {0};

    relay->killing = true;
    relay->list(relay->context, &processes);
    array_each(process, &processes) {
        kill(*process, SIGKILL);
    }
}

/* Returns the time until the next thing falls due, or -1. */
static int64_t do_what_is_due(struct relay *relay)
{
    if (relay->leave_at) {
        int64_t left = relay->leave_at - relay_now_ms();

        return left > 0 ? left : 0;
    }
    if (!relay->ended_at || relay->killing) {
        return -1;
    }
    int64_t now = relay_now_ms();
    int64_t naming = relay->ended_at + NAMING_DELAY_MS;
    if (relay->kill_at && now >= relay->kill_at) {
        name_survivors(relay, "killing", "");
        relay_kill_all(relay);
        return 0;
    }
    if (!relay->survivors_named && now >= naming) {
        name_survivors(relay, "waiting for",
                       relay->options.interruptible
                           ? "; Ctrl-C or --linger ends the wait"
                           : "");
    }
    if (!relay->survivors_named &&
        (!relay->kill_at || naming < relay->kill_at)) {
        return naming - now;
    }
    return relay->kill_at ? relay->kill_at - now : -1;
}

static void wait_for_input(int descriptor, const sigset_t *all,
                           int64_t limit_ms)
{
    AUTO_CLOSE int pending = signalfd(-1, all, SFD_CLOEXEC);
    struct pollfd waits[] = {{descriptor, POLLIN, 0}, {pending, POLLIN, 0}};

    poll(waits, COUNT_OF(waits), pending < 0 ? 10 : (int)limit_ms);
}

void relay_wait(struct relay *relay, int descriptor, int64_t limit_ms)
{
    int64_t due = do_what_is_due(relay);
    siginfo_t info;
    sigset_t all;

    if (due >= 0 && (limit_ms < 0 || due < limit_ms)) {
        limit_ms = due;
    }
    sigfillset(&all);
    if (descriptor >= 0) {
        wait_for_input(descriptor, &all, limit_ms);
        limit_ms = 0;
    }
    struct timespec limit = {limit_ms / 1000, limit_ms % 1000 * 1000000};
    /* A busy tree keeps SIGCHLD pending, ahead of every higher signal. */
    for (bool first = true;
         sigtimedwait(&all, &info, limit_ms < 0 ? NULL : &limit) > 0;
         first = false) {
        if (relay->attached) {
            relay->interrupted |= is_ending(info.si_signo);
        } else if (is_for_the_tool(relay, &info)) {
            pass_on(relay, &info);
        }
        if (limit_ms != 0 || !first) {
            break;
        }
        sigdelset(&all, SIGCHLD);
    }
}

void relay_note_end(struct relay *relay, const siginfo_t *end)
{
    int64_t linger_ms = relay->options.linger_ms;

    relay->outcome = end->si_code == CLD_EXITED
                         ? (struct outcome){.status = end->si_status}
                         : (struct outcome){-1, end->si_status};
    relay->ended_at = relay_now_ms();
    if (relay->interrupted && relay->options.interruptible &&
        relay->outcome.signal && (linger_ms < 0 || linger_ms > GRACE_MS)) {
        linger_ms = GRACE_MS;
    }
    relay->interrupted = false;
    relay->kill_at = linger_ms < 0 ? 0 : relay->ended_at + linger_ms;
}

void relay_mirror_stop(struct relay *relay, int signal)
{
    relay->stop_asked_at = 0;
    witness_watch(&relay->witness, relay->ended_at ? 0 : relay->root);
    take_default_action(signal);
    witness_watch(&relay->witness, 0);
}

void relay_leave(struct outcome outcome)
{
    if (outcome.signal) {
        fflush(NULL);
        prctl(PR_SET_DUMPABLE, 0L);
        take_default_action(outcome.signal);
        /* The first process of a PID namespace cannot signal itself. */
        exit(128 + outcome.signal);
    }
    exit(outcome.status);
}
