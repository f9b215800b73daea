#include "tracer/moments.h"

#include <sys/socket.h>

static bool may_open_listener(const struct pattern *pattern)
{
    const uint64_t family = pattern->conditions[0].value;

    return syscall_is(pattern->syscall, "bind") ||
           (syscall_role(pattern->syscall) == ROLE_SOCKET &&
            (family == AF_INET || family == AF_INET6) &&
            pattern->conditions[1].value == SOCK_STREAM);
}

void moments_note(struct moments *moments, struct sighting *sighting,
                  uint32_t workload, enum moment moment)
{
    const struct pattern *pattern = &sighting->key.pattern;

    if (moment == MOMENT_START_UP) {
        return;
    }
    if (moment != MOMENT_SERVING &&
        syscall_role(pattern->syscall) == ROLE_LISTEN) {
        moments->listened_in_thread |= moment == MOMENT_OTHER_THREAD;
    } else if (moment == MOMENT_FIRST_THREAD) {
        trace_note(&moments->first_thread, &sighting->key, 0, NULL);
    } else if (moment == MOMENT_OTHER_THREAD && may_open_listener(pattern)) {
        trace_note(&moments->openings, &sighting->key, 0, NULL);
    } else {
        workload_list_add(&sighting->serving, workload);
    }
}

static bool serves_with_sockets(const struct trace *trace, uint32_t workload)
{
    array_each(sighting, &trace->sightings) {
        const enum syscall_role role =
            syscall_role(sighting->key.pattern.syscall);

        if (sighting->key.nscd_probe ||
            (role != ROLE_SOCKET && role != ROLE_CONNECT &&
             role != ROLE_LISTEN)) {
            continue;
        }
        array_each(user, &sighting->serving) {
            if (*user == workload) {
                return true;
            }
        }
    }
    return false;
}

/* Go runs any goroutine on any thread, so one thread's calls have no order. */
static bool moves_work_between_threads(const struct workload *workload)
{
    array_each(program, &workload->programs) {
        if (strv_contains(&program->traits, "go")) {
            return true;
        }
    }
    return false;
}

static void note_again(struct moments *moments, const struct trace *set,
                       struct trace *trace, uint32_t workload,
                       enum moment moment)
{
    array_each(member, &set->sightings) {
        moments_note(moments, trace_find(trace, &member->key), workload,
                     moment);
    }
}

void moments_settle(struct moments *moments, struct trace *trace,
                    uint32_t workload)
{
    if (moments->listened_in_thread ||
        moves_work_between_threads(&trace->workloads.items[workload])) {
        note_again(moments, &moments->first_thread, trace, workload,
                   MOMENT_OTHER_THREAD);
    }
    if (serves_with_sockets(trace, workload)) {
        note_again(moments, &moments->openings, trace, workload,
                   MOMENT_SERVING);
    }
}

void moments_done(struct moments *moments)
{
    trace_done(&moments->first_thread);
    trace_done(&moments->openings);
}
