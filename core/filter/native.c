#include "core/filter/native.h"

#include "core/filter/compile.h"

int filter_build_native(const struct profile *profile, const char *name,
                        struct policy *policy, struct filter *filter,
                        struct error *error)
{
    int result = policy_build_native(profile, policy, error)
                     ?: filter_compile(policy, filter, error);

    if (result < 0) {
        error_prefix(error, "%s", name);
    }
    filter->flags = profile->filter_flags;
    return result;
}
