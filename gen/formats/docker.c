#include "gen/formats/format.h"
#include "lib/profile/profile_json.h"

int format_docker(const struct format_job *job, struct error *error)
{
    AUTO_STRSET selective = {0};

    (void)error;
    array_each(rule, &job->profile->rules) {
        if (selector_is_set(&rule->selector) && !rule->snug_only &&
            action_permits(rule->action)) {
            strset_add(&selective, rule->pattern.syscall->name);
        }
    }
    strv_notify(job->warn,
                "containerd ignores \"includes\" and \"excludes\", so there "
                "these are always allowed: ",
                &selective.list, SIZE_MAX, "");
    format_warn_of_unnamed(job, "a container engine");
    profile_write(job->profile, job->out);
    return 0;
}
