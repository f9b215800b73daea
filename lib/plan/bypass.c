#include "lib/plan/bypass.h"

#include "lib/syscall/notation.h"

#include <limits.h>
#include <netinet/in.h>

enum {
    NEVER = INT_MAX
};

/* The kind of rule that needs a bypass's calls. */
enum need {
    NEED_NOTHING,
    NEED_TCP,
    NEED_UDP,
    NEED_UNIX_PATH,
};

/* Calls that Landlock does not limit before some version. On an older kernel
 * they are refused, unless a rule needs them; then that rule cannot be
 * enforced. */
struct bypass {
    int closed_from;
    enum need need;
    int code;
    const char *calls;
    const char *what;
    const char *feature;
};

static const char other_sockets[] = "sockets that port rules cannot limit";

static const char opaque_calls[] = "calls that hide their arguments";
static const char unix_sockets[] =
    "socket(AF_UNIX) socketpair(AF_UNIX, SOCK_DGRAM) "
    "socketpair(AF_UNIX, SOCK_RAW)";

static const struct bypass bypasses[] = {
    {NEVER, NEED_NOTHING, ENOSYS, "io_uring_setup socketcall", opaque_calls,
     NULL},
    {NEVER, NEED_NOTHING, EOPNOTSUPP,
     "sendto(+MSG_FASTOPEN) sendmsg(+MSG_FASTOPEN) sendmmsg(+MSG_FASTOPEN)",
     "TCP Fast Open", NULL},
    /* Each type above SOCK_RAW, such as SOCK_SEQPACKET, has bit 4 or 8. */
    {NEVER, NEED_NOTHING, EPROTONOSUPPORT,
     "socket(AF_INET, SOCK_RAW) socket(AF_INET, +4) socket(AF_INET, +8) "
     "socket(AF_INET6, SOCK_RAW) socket(AF_INET6, +4) socket(AF_INET6, +8) "
     "socket(AF_SMC) socket(AF_RDS) socket(AF_PACKET)",
     other_sockets, NULL},
    {LANDLOCK_TRUNCATION, NEED_NOTHING, ENOSYS, "openat2", opaque_calls, NULL},
    /* Access mode 3 neither reads nor writes, so Landlock asks no right of it,
     * and yet it can truncate. */
    {LANDLOCK_TRUNCATION, NEED_NOTHING, EACCES,
     "truncate truncate64 open(O_TRUNC) open(O_TRUNC|O_CREAT) openat(O_TRUNC) "
     "openat(O_TRUNC|O_CREAT) open(+3) openat(+3)",
     "truncation by name before Linux 6.2", NULL},
    {LANDLOCK_TCP, NEED_TCP, EPROTONOSUPPORT,
     "socket(AF_INET, SOCK_STREAM) socket(AF_INET6, SOCK_STREAM)",
     "TCP sockets before Linux 6.7", "TCP ports (Linux 6.7)"},
    {LANDLOCK_UNIX_PATHS, NEED_UNIX_PATH, EPROTONOSUPPORT, unix_sockets,
     "Unix sockets before Linux 7.1", "Unix sockets (Linux 7.1)"},
    {LANDLOCK_UDP, NEED_UDP, EPROTONOSUPPORT,
     "socket(AF_INET, SOCK_DGRAM) socket(AF_INET6, SOCK_DGRAM)",
     "UDP sockets before Linux 7.2", "UDP ports (Linux 7.2)"},
};

/* A network namespace does not hold these. Through a Unix socket, a daemon
 * would look up any name for the tool. */
static const struct bypass ways_out[] = {
    {NEVER, NEED_NOTHING, ENOSYS, "io_uring_setup socketcall", opaque_calls,
     NULL},
    {NEVER, NEED_NOTHING, EAFNOSUPPORT, "socket(AF_VSOCK)",
     "sockets to the hypervisor", NULL},
    {LANDLOCK_UNIX_PATHS, NEED_UNIX_PATH, EPROTONOSUPPORT, unix_sockets,
     "Unix sockets before Linux 7.1", NULL},
};

/* From a mount namespace that lacks a cover, its path can be renamed. */
static const struct bypass ways_round_covers[] = {
    {NEVER, NEED_NOTHING, ENOSYS, "clone3", opaque_calls, NULL},
    {NEVER, NEED_NOTHING, EPERM,
     "clone(+CLONE_NEWUSER) unshare(+CLONE_NEWUSER)",
     "namespaces in which a denied path could be moved", NULL},
};

/* The supervisor could neither count, kill nor switch such a child. */
static const struct bypass ways_round_limits[] = {
    {NEVER, NEED_NOTHING, ENOSYS, "clone3", opaque_calls, NULL},
    {NEVER, NEED_NOTHING, EPERM, "clone(+CLONE_UNTRACED)",
     "children that the supervisor would miss", NULL},
};

/* The terminal is shared with the shell outside. */
static const struct bypass typing = {.code = EPERM,
                                     .calls = "ioctl(TIOCSTI) ioctl(TIOCLINUX)",
                                     .what = "typing into the terminal"};

static int refuse(struct profile *profile, const struct bypass *bypass,
                  struct error *error)
{
    AUTO_ARRAY pattern_list patterns = {0};

    TRY(notation_parse_list(bypass->calls, &patterns, error));
    array_each(pattern, &patterns) {
        profile_add(profile, pattern, ACTION_ERRNO(bypass->code), ORIGIN_USER,
                    bypass->what);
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
                            ORIGIN_USER, other_sockets);
            }
        }
    }
}

/* A PID namespace hides every process outside, but 0 still names the group
 * that the tool shares with them. */
static void refuse_own_group(struct profile *profile)
{
    const struct pattern pattern = {
        .syscall = syscall_by_name("kill"),
        .conditions = {{COMPARE_BITS, UINT32_MAX, 0}}};

    profile_add(profile, &pattern, ACTION_ERRNO(EPERM), ORIGIN_USER,
                "signals to the process group");
}

static bool is_needed(const struct access_set *rules, enum need need)
{
    array_each(rule, rules) {
        if ((need == NEED_TCP && rule->protocol == IPPROTO_TCP) ||
            (need == NEED_UDP && rule->protocol == IPPROTO_UDP) ||
            (need == NEED_UNIX_PATH && rule->kind == ACCESS_UNIX)) {
            return true;
        }
    }
    return false;
}

static int refuse_landlock_bypasses(struct plan *plan, struct profile *source,
                                    struct error *error)
{
    if (plan->host.landlock_abi < LANDLOCK_FILES) {
        strv_push(&plan->dropped, "files, ports or Unix sockets (Linux 5.13)");
        return 0;
    }
    refuse_other_protocols(source);
    for (size_t i = 0; i < COUNT_OF(bypasses); i++) {
        const bool for_ports =
            bypasses[i].need == NEED_TCP || bypasses[i].need == NEED_UDP;

        if (plan->host.landlock_abi >= bypasses[i].closed_from ||
            (for_ports && plan->limits_hosts)) {
            continue;
        }
        if (is_needed(&plan->access, bypasses[i].need)) {
            strv_push(&plan->dropped, bypasses[i].feature);
        } else {
            TRY(refuse(source, &bypasses[i], error));
        }
    }
    return 0;
}

static int refuse_sandbox_bypasses(const struct plan *plan,
                                   struct profile *source, struct error *error)
{
    for (size_t i = 0; plan->limits_hosts && i < COUNT_OF(ways_out); i++) {
        if (plan->host.landlock_abi < ways_out[i].closed_from &&
            !is_needed(&plan->access, ways_out[i].need)) {
            TRY(refuse(source, &ways_out[i], error));
        }
    }
    for (size_t i = 0;
         plan->exceptions.count && i < COUNT_OF(ways_round_covers); i++) {
        TRY(refuse(source, &ways_round_covers[i], error));
    }
    return 0;
}

static int refuse_limit_bypasses(const struct plan *plan,
                                 struct profile *source, struct error *error)
{
    bool limited = plan_rules(plan)->serving;

    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        limited |= limit != LIMIT_LINGER &&
                   settings_limit(&plan->settings, limit) != LIMIT_NONE;
    }
    for (size_t i = 0; limited && i < COUNT_OF(ways_round_limits); i++) {
        TRY(refuse(source, &ways_round_limits[i], error));
    }
    return 0;
}

int bypass_build(struct plan *plan, struct error *error)
{
    struct plan_filter *filter = &plan->filters[FILTER_BYPASS];

    filter->source = (struct profile){.machine = plan_rules(plan)->machine,
                                      .abis = plan_policy(plan)->abis,
                                      .default_action = SECCOMP_RET_ALLOW};
    if (plan->limits_access) {
        TRY(refuse_landlock_bypasses(plan, &filter->source, error));
    }
    TRY(refuse_sandbox_bypasses(plan, &filter->source, error));
    TRY(refuse_limit_bypasses(plan, &filter->source, error));
    if (plan->limits_access || plan->sandboxed) {
        TRY(refuse(&filter->source, &typing, error));
    }
    if (plan->sandboxed && !plan->scopes_signals && !plan->leaves_group) {
        refuse_own_group(&filter->source);
    }
    return policy_build(&filter->source, ENFORCER_SNUG, &filter->policy, error);
}

const struct rule *bypass_find(const struct plan *plan, const struct call *call)
{
    const struct clause *clause =
        policy_match(&plan->filters[FILTER_BYPASS].policy, call);

    return clause ? clause->rule : NULL;
}
