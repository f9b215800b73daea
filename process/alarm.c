#include "process/alarm.h"

#include <signal.h>

int alarm_init(struct alarm *alarm, int signal, struct error *error)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
                             .sigev_signo = signal};

    if (timer_create(CLOCK_MONOTONIC, &event, &alarm->timer) < 0) {
        return error_system(error, "cannot make a timer");
    }
    alarm->made = true;
    return 0;
}

void alarm_set(struct alarm *alarm, int64_t due)
{
    const int64_t at = due == INT64_MAX ? 0 : due;
    const struct itimerspec setting = {
        .it_value = {at / 1000, at % 1000 * 1000000}};

    if (alarm->made && alarm->due != due) {
        alarm->due = due;
        timer_settime(alarm->timer, TIMER_ABSTIME, &setting, NULL);
    }
}

void alarm_done(struct alarm *alarm)
{
    if (TAKE(alarm->made, false)) {
        timer_delete(alarm->timer);
    }
}
