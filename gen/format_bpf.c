#include "core/filter/compile.h"
#include "core/profile/edit.h"
#include "gen/format.h"

int format_bpf(const struct format_job *job, struct error *error)
{
    const struct pattern exec = {.syscall = syscall_by_name("execve")};
    AUTO_PROFILE profile = {0};
    AUTO_POLICY policy = {0};
    AUTO_FILTER filter = {0};
    bool allowed = false;

    TRY(profile_flatten(job->profile, &profile, error));
    array_each(rule, &profile.rules) {
        allowed |= action_permits(rule->action) &&
                   pattern_covers(&rule->pattern, &exec);
    }
    if (!allowed) {
        job->warn("the filter also allows execve, which its loader needs to "
                  "start the tool");
    }
    profile_merge(&profile, &exec, SECCOMP_RET_ALLOW, ORIGIN_USER, NULL);
    TRY(policy_build(&profile, VIEW_SNUG, &policy, error));
    TRY(filter_compile(&policy, &filter, error));
    text_add_bytes(job->out, filter.code.items,
                   filter.code.count * sizeof *filter.code.items);
    return 0;
}
