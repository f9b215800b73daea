#include "gen/observed.h"

#include "gen/edit.h"

#include <linux/bpf_common.h>

static const char seen[] = "a workload made this call";

static bool is_opaque(const struct pattern *pattern)
{
    return pattern->syscall && pattern->syscall->opaque;
}

static char *explain_opaque(const struct syscall *syscall)
{
    if (syscall->opaque == OPAQUE_RING) {
        return string_copy("io_uring bypasses seccomp");
    }
    return string_format(
        syscall->opaque == OPAQUE_LIBC_FALLS_BACK
            ? "its flags are hidden in memory; libc then uses %s"
            : "its flags are hidden in memory; %s stands in",
        syscall->fall_back);
}

static void warn_of_opaque(const struct syscall *syscall, notify_fn *warn)
{
    if (syscall->opaque == OPAQUE_TOOL_FALLS_BACK) {
        warn("a workload used %s, whose flags no filter can read, so it gets "
             "ENOSYS; if the tool cannot fall back to %s, add --allow %s",
             syscall->name, syscall->fall_back, syscall->name);
    } else if (syscall->role == ROLE_IO_URING) {
        warn("a workload used io_uring, which bypasses seccomp, so it gets "
             "ENOSYS; the tool must fall back to ordinary calls, which the "
             "ptrace back end records");
    }
}

void observed_add_opaque(const struct pattern *pattern, enum origin origin,
                         notify_fn *warn, struct profile *profile)
{
    const struct syscall *syscall = pattern->syscall;
    const struct pattern whole = {.syscall = syscall};
    AUTO_FREE char *comment = explain_opaque(syscall);
    size_t before = profile->rules.count;

    profile_merge(profile, &(struct rule){whole, ACTION_ERRNO(ENOSYS), origin,
                                          .comment = comment});
    if (profile->rules.count > before) {
        warn_of_opaque(syscall, warn);
    }
    struct pattern older;
    if (trace_fall_back(pattern, &older)) {
        AUTO_FREE char *reason =
            string_format("a workload made this call as %s", syscall->name);

        profile_grant(profile, &older, origin, reason);
    }
}

/* libc copes without nscd, so its probe need not cost socket and connect. On
 * i386 the refusal would reach every other socket too, through socketcall. */
static void add_nscd_probes(const struct gen_request *request,
                            struct profile *profile)
{
    bool refusing = !request->fit.exact && !(profile->abis & ABI_BIT(ABI_I386));

    array_each(sighting, &request->trace.sightings) {
        if (sighting->key.nscd_probe &&
            syscall_role(sighting->key.pattern.syscall) == ROLE_SOCKET) {
            refusing &= !profile_allows_some(profile, &sighting->key.pattern);
        }
    }
    array_each(sighting, &request->trace.sightings) {
        const struct pattern *pattern = &sighting->key.pattern;

        if (sighting->key.nscd_probe && !refusing) {
            profile_grant(profile, pattern, ORIGIN_OBSERVED, seen);
        } else if (sighting->key.nscd_probe &&
                   syscall_role(pattern->syscall) == ROLE_SOCKET) {
            profile_merge(
                profile,
                &(struct rule){
                    *pattern, ACTION_ERRNO(EAFNOSUPPORT), ORIGIN_OBSERVED,
                    .comment =
                        "libc only looked for nscd, and copes without it"});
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

        if (sighting->key.nscd_probe || is_opaque(pattern) ||
            (pattern_is_conditional(pattern) &&
             is_allowed_by_name(request, pattern))) {
            continue;
        }
        profile_grant(profile, pattern, ORIGIN_OBSERVED, seen);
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
        if (is_opaque(&sighting->key.pattern)) {
            observed_add_opaque(&sighting->key.pattern, ORIGIN_OBSERVED,
                                request->warn, profile);
        }
    }
    add_nscd_probes(request, profile);
    return 0;
}
