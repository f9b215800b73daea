#include "gen/observed.h"

#include "core/profile/edit.h"

#include <linux/bpf_common.h>

static const char seen[] = "a workload made this call";

/* Calls that a filter cannot see into, and what programs use in their place. */
static const struct opaque_call {
    const char *name;
    const char *fall_back;
    const char *reason;
    const char *warning;
} opaque_calls[] = {
    {"clone3", "clone", "its flags are hidden in memory; libc then uses clone",
     NULL},
    {"openat2", "openat", "its flags are hidden in memory; openat stands in",
     "a workload used openat2, whose flags no filter can read, so it gets "
     "ENOSYS; if the tool cannot fall back to openat, add --allow openat2"},
    {"io_uring_setup", NULL, "io_uring bypasses seccomp",
     "a workload used io_uring, which bypasses seccomp, so it gets ENOSYS; "
     "the tool must fall back to ordinary calls, which the ptrace back end "
     "records"},
    {"io_uring_enter", NULL, "io_uring bypasses seccomp", NULL},
    {"io_uring_register", NULL, "io_uring bypasses seccomp", NULL},
};

static const struct opaque_call *find_opaque(const struct syscall *syscall)
{
    for (size_t i = 0; i < COUNT_OF(opaque_calls); i++) {
        if (syscall_is(syscall, opaque_calls[i].name)) {
            return &opaque_calls[i];
        }
    }
    return NULL;
}

static void add_opaque(const struct gen_request *request,
                       const struct opaque_call *opaque,
                       const struct pattern *pattern, struct profile *profile)
{
    const struct pattern whole = {.syscall = pattern->syscall};
    size_t before = profile->rules.count;

    profile_merge(profile, &whole, ACTION_ERRNO(ENOSYS), ORIGIN_OBSERVED,
                  opaque->reason);
    if (opaque->warning && profile->rules.count > before) {
        request->warn("%s", opaque->warning);
    }
    if (opaque->fall_back && pattern_is_conditional(pattern)) {
        struct pattern older = {.syscall = syscall_by_name(opaque->fall_back)};
        AUTO_FREE char *reason =
            string_format("a workload made this call as %s", opaque->name);

        older.conditions[older.syscall->filtered[0].index] =
            pattern->conditions[pattern->syscall->filtered[0].index];
        profile_merge(profile, &older, SECCOMP_RET_ALLOW, ORIGIN_OBSERVED,
                      reason);
    }
}

/* libc copes without nscd, so its probe need not cost socket and connect. On
 * i386 the refusal would reach every other socket too, through socketcall. */
static void add_nscd_probes(const struct gen_request *request,
                            struct profile *profile)
{
    bool refusing =
        request->fit != FIT_EXACT && !(profile->abis & ABI_BIT(ABI_I386));

    array_each(sighting, &request->trace.sightings) {
        if (sighting->key.nscd_probe &&
            syscall_is(sighting->key.pattern.syscall, "socket")) {
            refusing &= !profile_allows_some(profile, &sighting->key.pattern);
        }
    }
    array_each(sighting, &request->trace.sightings) {
        const struct pattern *pattern = &sighting->key.pattern;

        if (sighting->key.nscd_probe && !refusing) {
            profile_merge(profile, pattern, SECCOMP_RET_ALLOW, ORIGIN_OBSERVED,
                          seen);
        } else if (sighting->key.nscd_probe &&
                   syscall_is(pattern->syscall, "socket")) {
            profile_merge(profile, pattern, ACTION_ERRNO(EAFNOSUPPORT),
                          ORIGIN_OBSERVED,
                          "libc only looked for nscd, and copes without it");
        }
    }
}

static bool is_allowed_by_name(const struct gen_request *request,
                               const struct pattern *pattern)
{
    array_each(allowed, &request->allowed) {
        if (allowed->syscall == pattern->syscall &&
            !pattern_is_conditional(allowed)) {
            return true;
        }
    }
    return false;
}

int observed_add(const struct gen_request *request, struct profile *profile,
                 struct error *error)
{
    array_each(sighting, &request->trace.sightings) {
        const struct pattern *pattern = &sighting->key.pattern;

        if (sighting->key.nscd_probe || find_opaque(pattern->syscall) ||
            (pattern_is_conditional(pattern) &&
             is_allowed_by_name(request, pattern))) {
            continue;
        }
        profile_merge(profile, pattern, SECCOMP_RET_ALLOW, ORIGIN_OBSERVED,
                      seen);
        if (profile->rules.count > BPF_MAXINSNS / 2) {
            const char *name =
                pattern->syscall ? pattern->syscall->name : "SYSCALL";

            error_describe(
                error, 0,
                "the traces hold more distinct calls than fit in a filter");
            error_advise(error,
                         "allow the one with many values by name: --allow %s",
                         name);
            return -E2BIG;
        }
    }
    array_each(sighting, &request->trace.sightings) {
        const struct pattern *pattern = &sighting->key.pattern;
        const struct opaque_call *opaque = find_opaque(pattern->syscall);

        if (opaque) {
            add_opaque(request, opaque, pattern, profile);
        }
    }
    add_nscd_probes(request, profile);
    return 0;
}
