/* A signal that snug gets at a set time, even while it is stopped. A job does
 * not pass it on. */
#pragma once

#include "lib/util/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct alarm {
    timer_t timer;
    bool made;
    int64_t due;
};

int alarm_init(struct alarm *alarm, int signal, struct error *error);
/* The time is by clock_now_ms, or INT64_MAX for never. */
void alarm_set(struct alarm *alarm, int64_t due);
void alarm_done(struct alarm *alarm);
