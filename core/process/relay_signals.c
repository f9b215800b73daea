/* Passing each signal on to the tool, once. */
#include "core/process/relay_parts.h"

#include <unistd.h>

enum {
    /* A tool that handles a stop signal may choose not to stop. */
    STOP_MEMORY_MS = 5000,
};

static bool is_stop(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static bool is_ending(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

bool relay_is_in_job(const struct relay *relay, pid_t process)
{
    return getpgid(process) == (relay->own_group ?: getpgrp());
}

static void pass_to(const struct relay *relay, pid_t process,
                    const siginfo_t *info, bool to_group)
{
    if (to_group && relay_is_in_job(relay, process)) {
        return;
    }
    if (info->si_code == SI_QUEUE) {
        sigqueue(process, info->si_signo, info->si_value);
    } else {
        kill(process, info->si_signo);
    }
}

static void pass_up(const struct relay *relay, const siginfo_t *info)
{
    if (getppid() > 0) {
        pass_to(relay, getppid(), info, false);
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
           clock_now_ms() - relay->stop_asked_at < STOP_MEMORY_MS;
}

bool relay_continue_is_pending(void)
{
    sigset_t pending;

    return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT) == 1;
}

static void pass_on(struct relay *relay, const siginfo_t *info)
{
    /* A signal to the group misses a process that is born after it. */
    bool to_group = witness_saw(&relay->witness, info) && !relay->unborn;
    int signal = info->si_signo;
    AUTO_ARRAY pid_list survivors = {0};

    if (signal == SIGCONT) {
        relay->stop_asked_at = 0;
    } else if (is_stop(signal) && !root_ignores(relay, signal)) {
        relay->stop_asked_at = clock_now_ms();
    }
    /* Some servers tell their parent that they are ready. */
    if (!to_group && !relay->ended_at && info->si_code <= 0 &&
        info->si_pid == relay->root) {
        pass_up(relay, info);
        return;
    }
    if (to_group && relay->own_group) {
        killpg(relay->own_group, signal);
    }
    bool ending = is_ending(signal);
    if (!relay->ended_at) {
        relay->interrupted |= ending;
        pass_to(relay, relay->root, info, to_group);
        return;
    }
    relay->list(relay->context, &survivors);
    AUTO_PID_SET members = pid_set_of(&survivors);
    array_each(process, &survivors) {
        if (!proc_is_listed(&members, proc_parent(*process))) {
            pass_to(relay, *process, info, to_group);
        }
    }
    if (ending && relay->options.interruptible) {
        relay_hurry_survivors(relay);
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

void relay_take_signal(struct relay *relay, const siginfo_t *info)
{
    if (relay->attached) {
        relay->interrupted |= is_ending(info->si_signo);
    } else if (is_for_the_tool(relay, info)) {
        pass_on(relay, info);
    }
}

void relay_note_birth(struct relay *relay, pid_t root)
{
    siginfo_t info;
    sigset_t others;
    pid_t group = getpgid(root);

    relay->root = root;
    relay->own_group = group > 0 && group != getpgrp() ? group : 0;
    sigfillset(&others);
    sigdelset(&others, SIGCHLD);
    /* The bound keeps a flood from holding the tool back. */
    for (int i = 0;
         i < NSIG && sigtimedwait(&others, &info, &(struct timespec){0}) > 0;
         i++) {
        relay_take_signal(relay, &info);
    }
    relay->unborn = false;
}
