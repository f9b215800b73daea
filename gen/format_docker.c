#include "core/profile/profile_json.h"
#include "gen/format.h"

int format_docker(const struct format_job *job, struct error *error)
{
    (void)error;
    format_warn_of_unnamed(job, "a container engine");
    profile_write(job->profile, job->out);
    return 0;
}
