/* What outlives the command: naming it, waiting for it and killing it. */
#include "core/base/words.h"
#include "core/process/relay_parts.h"

enum {
    /* Most children that outlive the command end within this. */
    NAMING_DELAY_MS = 200,
    /* Time for survivors to shut down, which is worth tracing. */
    GRACE_MS = 2000,
    NAMES_SHOWN = 5,
};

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

        words_push(&names, entry);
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
    terminal_note_victims(&relay->terminal, &processes);
    array_each(process, &processes) {
        kill(*process, SIGKILL);
    }
}

void relay_hurry_survivors(struct relay *relay)
{
    int64_t due = clock_now_ms() + (relay->interrupted ? 0 : GRACE_MS);

    relay->kill_at =
        relay->kill_at && relay->kill_at < due ? relay->kill_at : due;
    relay->interrupted = true;
}

int64_t relay_do_what_is_due(struct relay *relay)
{
    if (relay->leave_at) {
        int64_t left = relay->leave_at - clock_now_ms();

        return left > 0 ? left : 0;
    }
    if (!relay->ended_at || relay->killing) {
        return -1;
    }
    int64_t now = clock_now_ms();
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

void relay_note_end(struct relay *relay, const siginfo_t *end)
{
    int64_t linger_ms = relay->options.linger_ms;

    relay->outcome = end->si_code == CLD_EXITED
                         ? (struct outcome){.status = end->si_status}
                         : (struct outcome){-1, end->si_status};
    relay->ended_at = clock_now_ms();
    if (relay->interrupted && relay->options.interruptible &&
        relay->outcome.signal && (linger_ms < 0 || linger_ms > GRACE_MS)) {
        linger_ms = GRACE_MS;
    }
    relay->interrupted = false;
    relay->kill_at = linger_ms < 0 ? 0 : relay->ended_at + linger_ms;
}
