/* From denials to events: each distinct one once, and only so many of a kind.
 * A flood of one kind can then neither fill a disk nor hide another kind. */
#pragma once

#include "lib/access/names.h"
#include "lib/plan/plan.h"
#include "process/event.h"
#include "process/tree.h"

struct event_log {
    /* Called for each new event, while its task is still stopped. */
    void (*announce)(const struct event *event, void *context);
    void *context;
    event_list events;
    const char *unreported; /* why denied calls are missing; may be NULL */
    bool unreadable;        /* some denied path or address could not be read */

    const struct plan *plan;
    struct base_dirs dirs;
    struct access_set granted;
    struct access_set excepted;
    const struct names *names; /* of a private network; may be NULL */
    struct lookup distinct;
    struct lookup kinds;
    int64_t unwinding_ms;
};

#define AUTO_EVENT_LOG CLEANUP(event_log_done) struct event_log

/* Call it just before the command starts. See access_resolve for may_be_made.
 */
void event_log_start(struct event_log *log, const struct plan *plan,
                     bool may_be_made);
void event_log_done(struct event_log *log);

/* In these two the task is stopped, and the action says what became of the
 * call. A null reason is taken from the profile. */
void event_log_call(struct event_log *log, const struct task *task,
                    const struct call *call, uint32_t action,
                    const char *reason);
/* Makes an event for each rule that the sorted uses lack. The call may be NULL.
 */
void event_log_uses(struct event_log *log, const struct task *task,
                    const struct call *call, const struct access_set *uses,
                    uint32_t action);
/* The task and the call are NULL if they are unknown. */
void event_log_host(struct event_log *log, const struct task *task,
                    const struct call *call, const char *host, uint16_t port,
                    const char *reason);
/* Takes over an explained violation, whose task may be gone. */
void event_log_violation(struct event_log *log, struct violation *violation,
                         uint32_t action);
