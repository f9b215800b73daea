/* Replaces the SELinux form, whose libraries are large, and which needs a
 * policy that a container does not have. */
#include "gen/formats/format.h"

int format_selinux(const struct format_job *job, struct error *error)
{
    (void)job;
    error_describe(error, 0, "the static snug cannot look up SELinux types");
    error_advise(error, "use the ordinary build, on the host");
    return -ENOSYS;
}
