#include "runner/gaps.h"

#include "core/filter/compile.h"
#include "core/profile/edit.h"
#include "core/syscall/notation.h"
#include "runner/landlock.h"

#include <limits.h>
#include <netinet/in.h>

enum need {
    NEED_NOTHING,
    NEED_TCP,
    NEED_UDP,
    NEED_UNIX_PATH,
};

/* Below the Landlock version that limits them, these calls are refused. If a
 * rule needs them, it cannot be enforced. */
static const struct gap {
    int closed_from;
    enum need need;
    int code;
    const char *calls;
    const char *feature;
} gaps[] = {
    {INT_MAX, NEED_NOTHING, ENOSYS, "io_uring_setup socketcall", NULL},
    {INT_MAX, NEED_NOTHING, EOPNOTSUPP,
     "sendto(+MSG_FASTOPEN) sendmsg(+MSG_FASTOPEN) sendmmsg(+MSG_FASTOPEN)",
     NULL},
    {INT_MAX, NEED_NOTHING, EPROTONOSUPPORT,
     "socket(AF_INET, SOCK_RAW) socket(AF_INET, +4) socket(AF_INET, +8) "
     "socket(AF_INET6, SOCK_RAW) "
     "socket(AF_INET6, +4) socket(AF_INET6, +8) socket(AF_SMC) socket(AF_RDS) "
     "socket(AF_PACKET)",
     NULL},
    {LANDLOCK_TRUNCATION, NEED_NOTHING, ENOSYS, "openat2", NULL},
    {LANDLOCK_TRUNCATION, NEED_NOTHING, EACCES,
     "truncate truncate64 open(O_TRUNC) open(O_TRUNC|O_CREAT) openat(O_TRUNC) "
     "openat(O_TRUNC|O_CREAT) "
     "open(+3) openat(+3)",
     NULL},
    {LANDLOCK_TCP, NEED_TCP, EPROTONOSUPPORT,
     "socket(AF_INET, SOCK_STREAM) socket(AF_INET6, SOCK_STREAM)",
     "TCP ports (Linux 6.7)"},
    {LANDLOCK_UNIX_PATHS, NEED_UNIX_PATH, EPROTONOSUPPORT,
     "socket(AF_UNIX) socketpair(AF_UNIX, SOCK_DGRAM) socketpair(AF_UNIX, "
     "SOCK_RAW)",
     "Unix sockets (Linux 7.1)"},
    {LANDLOCK_UDP, NEED_UDP, EPROTONOSUPPORT,
     "socket(AF_INET, SOCK_DGRAM) socket(AF_INET6, SOCK_DGRAM)",
     "UDP ports (Linux 7.2)"},
};

static int refuse(struct profile *profile, const char *calls, int code,
                  struct error *error)
{
    AUTO_ARRAY pattern_list patterns = {0};

    TRY(notation_parse_list(calls, &patterns, error));
    array_each(pattern, &patterns) {
        profile_add(profile, pattern, ACTION_ERRNO(code), ORIGIN_USER, NULL);
    }
    return 0;
}

/* Port rules cover plain TCP and UDP, and not MPTCP or SCTP. */
static void refuse_other_protocols(struct profile *profile)
{
    static const uint64_t families[] = {AF_INET, AF_INET6};
    struct pattern pattern = {.syscall = syscall_by_name("socket")};

    for (size_t i = 0; i < COUNT_OF(families); i++) {
        pattern.conditions[0] =
            (struct condition){COMPARE_BITS, UINT32_MAX, families[i]};
        for (uint64_t protocol = 1; protocol <= IPPROTO_UDP; protocol++) {
            pattern.conditions[2] = (struct condition){
                protocol == IPPROTO_UDP ? COMPARE_GT : COMPARE_BITS,
                protocol == IPPROTO_UDP ? 0 : UINT32_MAX, protocol};
            if (protocol != IPPROTO_TCP) {
                profile_add(profile, &pattern, ACTION_ERRNO(EPROTONOSUPPORT),
                            ORIGIN_USER, NULL);
            }
        }
    }
}

static bool is_needed(const word_list *rules, enum need need)
{
    array_each(rule, rules) {
        enum need own =
            access_kind(*rule) == ACCESS_UNIX ? NEED_UNIX_PATH : NEED_NOTHING;

        if (access_is_port(*rule)) {
            own = access_is_udp(*rule) ? NEED_UDP : NEED_TCP;
        }
        if (need != NEED_NOTHING && own == need) {
            return true;
        }
    }
    return false;
}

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

static int close_landlock_gaps(const struct run_request *request,
                               int landlock_abi, struct profile *refusals,
                               struct error *error)
{
    if (landlock_abi < LANDLOCK_FILES) {
        return report_missing(
            request, "files, ports or Unix sockets (Linux 5.13)", error);
    }
    refuse_other_protocols(refusals);
    for (const struct gap *gap = gaps; gap < gaps + COUNT_OF(gaps); gap++) {
        if (landlock_abi >= gap->closed_from) {
            continue;
        }
        TRY(is_needed(&request->profile->access.rules, gap->need)
                ? report_missing(request, gap->feature, error)
                : refuse(refusals, gap->calls, gap->code, error));
    }
    return 0;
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
    AUTO_PROFILE refusals = {.host = ABI_NATIVE,
                             .abis = policy->abis,
                             .default_action = SECCOMP_RET_ALLOW};
    AUTO_POLICY second = {0};

    if (request->profile->access.enforced) {
        TRY(close_landlock_gaps(request, landlock_abi, &refusals, error));
    } else if (request->sandbox.wanted && landlock_abi < LANDLOCK_UNIX_PATHS) {
        TRY(warn_of_sockets(request, error));
    }
    /* The terminal is shared with the shell outside. */
    if (request->profile->access.enforced || request->sandbox.wanted) {
        TRY(refuse(&refusals, "ioctl(TIOCSTI) ioctl(TIOCLINUX)", EPERM, error));
        TRY(policy_build(&refusals, VIEW_SNUG, &second, error));
        TRY(filter_compile(&second, filter, error));
    }
    return 0;
}
