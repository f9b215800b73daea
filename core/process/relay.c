#include "core/process/relay_parts.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

int relay_open(struct relay *relay, pid_t root, struct error *error)
{
    relay->root = root;
    relay->terminal = terminal_save();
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
    relay->leave_at = duration_ms > 0 ? clock_now_ms() + duration_ms : 0;
    relay->options.notify("attached; %s ends the trace",
                          duration_ms > 0 ? "Ctrl-C or --duration" : "Ctrl-C");
}

bool relay_is_over(const struct relay *relay)
{
    return relay->attached &&
           (relay->interrupted ||
            (relay->leave_at && clock_now_ms() >= relay->leave_at));
}

void relay_close(struct relay *relay)
{
    witness_stop(&relay->witness);
    if (relay->killing) {
        terminal_restore(&relay->terminal);
    }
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
    int64_t due = relay_do_what_is_due(relay);
    siginfo_t info;
    sigset_t all;

    if (due >= 0 && (limit_ms < 0 || due < limit_ms)) {
        limit_ms = due;
    }
    sigfillset(&all);
    if (relay->unborn && !relay->ended_at) {
        sigemptyset(&all);
        sigaddset(&all, SIGCHLD);
    }
    if (descriptor >= 0) {
        wait_for_input(descriptor, &all, limit_ms);
        limit_ms = 0;
    }
    struct timespec limit = {limit_ms / 1000, limit_ms % 1000 * 1000000};
    /* A busy tree keeps SIGCHLD pending, ahead of every higher signal. */
    for (bool first = true;
         sigtimedwait(&all, &info, limit_ms < 0 ? NULL : &limit) > 0;
         first = false) {
        relay_take_signal(relay, &info);
        if (limit_ms != 0 || !first) {
            break;
        }
        sigdelset(&all, SIGCHLD);
    }
}
