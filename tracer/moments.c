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

void moments_note(struct openings *openings, struct sighting *sighting,
                  uint32_t workload, enum moment moment)
{
    const struct pattern *pattern = &sighting->key.pattern;

    if (moment == MOMENT_EARLY_THREAD && may_open_listener(pattern)) {
        array_each(key, &openings->keys) {
            if (key->abi == sighting->key.abi &&
                pattern_compare(&key->pattern, pattern) == 0) {
                return;
            }
        }
        *array_push(&openings->keys) = sighting->key;
    } else if (moment == MOMENT_SERVING ||
               (moment == MOMENT_EARLY_THREAD &&
                syscall_role(pattern->syscall) != ROLE_LISTEN)) {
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

void moments_settle(const struct openings *openings, struct trace *trace,
                    uint32_t workload)
{
    if (openings->keys.count && serves_with_sockets(trace, workload)) {
        array_each(key, &openings->keys) {
            workload_list_add(&trace_find(trace, key)->serving, workload);
        }
    }
}
