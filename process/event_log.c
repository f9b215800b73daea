#include "process/event_log.h"

#include "lib/access/exceptions.h"
#include "lib/access/needs.h"
#include "lib/access/notation.h"
#include "lib/access/resolve.h"
#include "lib/syscall/notation.h"
#include "lib/util/clock.h"
#include "process/operands.h"
#include "process/timing.h"
#include "process/unwind.h"

#include <string.h>

enum {
    EVENTS_A_SYSCALL = 32,
    EVENTS_AN_ACCESS_KIND = 256,
};

struct tally {
    char *name;
    size_t events;
    size_t last; /* the position of its last event */
};

static int compare_tallies(const void *a, const void *b)
{
    return strcmp(((const struct tally *)a)->name,
                  ((const struct tally *)b)->name);
}

static void free_tally(void *tally)
{
    free(((struct tally *)tally)->name);
    free(tally);
}

static struct tally *find_tally(const struct lookup *tallies, const char *name)
{
    return lookup_find(tallies, &(struct tally){.name = (char *)name},
                       compare_tallies);
}

static struct tally *add_tally(struct lookup *tallies, const char *name)
{
    return lookup_add(tallies, &(struct tally){.name = string_copy(name)},
                      sizeof(struct tally), compare_tallies);
}

void event_log_start(struct event_log *log, const struct plan *plan,
                     bool may_be_made)
{
    log->plan = plan;
    if (!plan->limits_access && !plan->exceptions.count) {
        return;
    }
    base_dirs_find(&log->dirs, NULL);
    if (plan_has_private_dirs(plan)) {
        free(log->dirs.paths[BASE_TMPDIR]);
        log->dirs.paths[BASE_TMPDIR] = string_copy("/tmp");
    }
    log->granted = access_resolve(&plan->access, &log->dirs, may_be_made);
    log->excepted = access_resolve_exceptions(&plan->exceptions, &log->dirs);
}

void event_log_done(struct event_log *log)
{
    array_each(event, &log->events) {
        event_done(event);
    }
    free(log->events.items);
    base_dirs_done(&log->dirs);
    access_set_done(&log->granted);
    access_set_done(&log->excepted);
    lookup_done(&log->distinct, free_tally);
    lookup_done(&log->kinds, free_tally);
}

static struct event *add_event(struct event_log *log, uint32_t action)
{
    struct event *event = array_push(&log->events);

    *event = (struct event){.action = action, .count = 1, .dirs = &log->dirs};
    clock_gettime(CLOCK_REALTIME, &event->time);
    return event;
}

/* Counts a denial. Returns an event to fill in, if it is to have one. */
static struct event *count(struct event_log *log, const char *name,
                           const char *kind, size_t limit, uint32_t action)
{
    struct tally *same = find_tally(&log->distinct, name);
    struct tally *alike =
        find_tally(&log->kinds, kind) ?: add_tally(&log->kinds, kind);

    if (same || alike->events == limit) {
        log->events.items[(same ?: alike)->last].count++;
        return NULL;
    }
    add_tally(&log->distinct, name)->last = alike->last = log->events.count;
    struct event *event = add_event(log, action);
    event->full = ++alike->events == limit;
    return event;
}

static void capture(struct event_log *log, const struct task *task,
                    const struct call *call, struct violation *violation)
{
    CLEANUP(stack_samples_done) struct stack_samples samples = {0};
    const int64_t start = clock_now_ms();

    *violation = violation_capture(task, call);
    if (call && log->unwinding_ms < EVENT_UNWINDING_MS) {
        stack_sample_capture(&samples, task->id, array_push(&samples.list));
        unwind_samples(&samples, &violation->stack);
        log->unwinding_ms += clock_now_ms() - start;
    }
}

void event_log_call(struct event_log *log, const struct task *task,
                    const struct call *call, uint32_t action,
                    const char *reason)
{
    struct pattern pattern = pattern_of_call(call);
    AUTO_STRBUF name = {0};
    uint64_t flags = 0;

    if (operand_pointed_flags(task->id, call, &flags) > 0) {
        pattern_set_pointed(&pattern, flags);
    }
    strbuf_add(&name, "%s %d ", abi_names[call->abi], (int)task->stage);
    notation_format(&pattern, &name);
    struct event *event =
        count(log, name.data, pattern.syscall ? pattern.syscall->name : "",
              EVENTS_A_SYSCALL, action);
    if (event) {
        event->pattern = pattern;
        capture(log, task, call, &event->violation);
        event->violation.reason = string_copy(reason);
        if (!reason) {
            violation_explain(&event->violation, log->plan);
        }
        log->announce(event, log->context);
    }
}

/* A new file's name, or a process's number, will differ the next time. Such a
 * use becomes one of the directory, so that its event repeats. */
static void add_lasting(const struct event_log *log,
                        const struct access_set *uses,
                        const struct access_rule *use, struct access_set *out)
{
    const struct access_rule making = access_as(use, ACCESS_CREATE);
    AUTO_ACCESS lasting = access_copy(use);

    if (use->kind <= ACCESS_WRITE && !access_set_covers(&log->granted, use)) {
        if (access_matches(use, "/proc/[0-9]*") &&
            !access_names_thread(uses, use)) {
            lasting.path[strlen("/proc")] = '\0';
        } else if (access_set_has(uses, &making)) {
            if (use->kind == ACCESS_WRITE) {
                return;
            }
            access_go_up(&lasting);
        }
    }
    if (!access_may_rank_addresses(&log->granted, use)) {
        access_set_push(out, &lasting);
    }
}

/* Returns the event if it is new, for the caller to explain and announce. */
static struct event *count_use(struct event_log *log, const struct task *task,
                               const struct call *call, const char *rule,
                               const struct access_set *uses, uint32_t action)
{
    AUTO_FREE char *kind =
        string_format("%.*s:", (int)strcspn(rule, ":"), rule);
    struct event *event = count(log, rule, kind, EVENTS_AN_ACCESS_KIND, action);

    if (event) {
        event->rule = string_copy(rule);
        access_set_append(&event->uses, uses);
        capture(log, task, call, &event->violation);
    }
    return event;
}

void event_log_uses(struct event_log *log, const struct task *task,
                    const struct call *call, const struct access_set *uses,
                    uint32_t action)
{
    const struct plan *plan = log->plan;
    AUTO_ACCESS_SET lasting = {0};
    AUTO_SHORTFALL lacking = {0};
    struct event *event = NULL;

    array_each(use, uses) {
        const struct access_rule *exception =
            access_find_exception(&log->excepted, use);

        if (exception) {
            AUTO_ACCESS brief = access_abbreviate(exception, &log->dirs);
            AUTO_FREE char *rule = access_format(&brief);

            event = count_use(log, task, call, rule,
                              &(struct access_set){use, 1}, action);
            if (event) {
                event->violation.reason = string_format("%s is denied", rule);
                log->announce(event, log->context);
            }
        } else if (plan->limits_access &&
                   !(use->protocol && plan->limits_hosts)) {
            add_lasting(log, uses, use, &lasting);
        }
    }
    access_set_sort(&lasting);
    shortfall_find(&log->granted, &lasting, &log->dirs, &lacking);
    array_each(rule, &lacking.denied.list) {
        event = count_use(log, task, call, *rule, &lasting, action);
        if (event) {
            event->violation.reason =
                string_format("the profile lacks the rule %s", *rule);
            log->announce(event, log->context);
        }
    }
}

void event_log_host(struct event_log *log, const struct task *task,
                    const struct call *call, const char *host, uint16_t port,
                    const char *reason)
{
    AUTO_FREE char *name = string_format("host %s %u", host, port);
    struct event *event =
        count(log, name, port ? "host:" : "lookup:", EVENTS_AN_ACCESS_KIND,
              ACTION_ERRNO(port ? ECONNREFUSED : ENOENT));

    if (event) {
        event->host = string_copy(host);
        event->port = port;
        if (task) {
            event->pattern = pattern_of_call(call);
            capture(log, task, call, &event->violation);
        }
        event->violation.reason = string_copy(reason);
        log->announce(event, log->context);
    }
}

void event_log_violation(struct event_log *log, struct violation *violation,
                         uint32_t action)
{
    struct event *event = add_event(log, action);

    event->pattern = pattern_of_call(&violation->call);
    event->violation = TAKE(*violation, (struct violation){0});
    log->announce(event, log->context);
}
