#include "runner/gaps.h"

#include "core/access/landlock_abi.h"
#include "core/filter/compile.h"
#include "core/profile/edit.h"
#include "core/profile/refusals.h"
#include "core/syscall/notation.h"

static int report_missing(const struct run_request *request,
                          const char *feature, struct error *error)
{
    if (request->best_effort) {
        request->notify(
            "warning: this kernel cannot limit %s, so those rules are dropped",
            feature);
        return 0;
    }
    error_describe(error, 0, "%s: this kernel cannot limit %s",
                   request->profile_name, feature);
    error_advise(error, "use a newer kernel with Landlock enabled, or give "
                        "--best-effort to run without those rules");
    return -ENOTSUP;
}

/* A read-only mount does not stop a connection. */
static int warn_of_sockets(const struct run_request *request,
                           struct error *error)
{
    AUTO_ARRAY pattern_list patterns = {0};

    TRY(notation_parse("socket(AF_UNIX)", &patterns, error));
    if (action_permits(request->profile->default_action) ||
        profile_allows_some(request->profile, patterns.items)) {
        request->notify("warning: this kernel cannot hide Unix sockets outside "
                        "/run and /tmp from the sandbox (Linux 7.1)");
    }
    return 0;
}

int gaps_close(const struct run_request *request, const struct policy *policy,
               int landlock_abi, struct filter *filter, struct error *error)
{
    const struct refusal_request wanted = {
        &request->profile->access, policy->abis, landlock_abi,
        request->sandbox.wanted,
        request->sandbox.wanted && !request->sandbox.own_group};
    AUTO_REFUSALS refusals = {0};

    TRY(refusals_build(&wanted, &refusals, error));
    array_each(feature, &refusals.missing) {
        TRY(report_missing(request, *feature, error));
    }
    if (wanted.sandbox && !wanted.access->enforced &&
        landlock_abi < LANDLOCK_UNIX_PATHS) {
        TRY(warn_of_sockets(request, error));
    }
    return refusals.profile.rules.count
               ? filter_compile(&refusals.policy, filter, error)
               : 0;
}
