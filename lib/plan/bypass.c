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

static const struct bypass bypasses[] = {
    {NEVER, NEED_NOTHING, ENOSYS, "io_uring_setup socketcall",
     "calls that hide their arguments", NULL},
    {NEVER, NEED_NOTHING, EOPNOTSUPP,
     "sendto(+MSG_FASTOPEN) sendmsg(+MSG_FASTOPEN) sendmmsg(+MSG_FASTOPEN)",
     "TCP Fast Open", NULL},
    /* Each type above SOCK_RAW, such as SOCK_SEQPACKET, has bit 4 or 8. */
    {NEVER, NEED_NOTHING, EPROTONOSUPPORT,
     "socket(AF_INET, SOCK_RAW) socket(AF_INET, +4) socket(AF_INET, +8) "
     "socket(AF_INET6, SOCK_RAW) socket(AF_INET6, +4) socket(AF_INET6, +8) "
     "socket(AF_SMC) socket(AF_RDS) socket(AF_PACKET)",
     other_sockets, NULL},
    {LANDLOCK_TRUNCATION, NEED_NOTHING, ENOSYS, "openat2",
     "calls that hide their arguments", NULL},
    /* Access mode 3 neither reads nor writes, so Landlock asks no right of it,
     * and yet it can truncate. */
    {LANDLOCK_TRUNCATION, NEED_NOTHING, EACCES,
     "truncate truncate64 open(O_TRUNC) open(O_TRUNC|O_CREAT) openat(O_TRUNC) "
     "openat(O_TRUNC|O_CREAT) open(+3) openat(+3)",
     "truncation by name before Linux 6.2", NULL},
    {LANDLOCK_TCP, NEED_TCP, EPROTONOSUPPORT,
     "socket(AF_INET, SOCK_STREAM) socket(AF_INET6, SOCK_STREAM)",
     "TCP sockets before Linux 6.7", "TCP ports (Linux 6.7)"},
    {LANDLOCK_UNIX_PATHS, NEED_UNIX_PATH, EPROTONOSUPPORT,
     "socket(AF_UNIX) socketpair(AF_UNIX, SOCK_DGRAM) "
     "socketpair(AF_UNIX, SOCK_RAW)",
     "Unix sockets before Linux 7.1", "Unix sockets (Linux 7.1)"},
    {LANDLOCK_UDP, NEED_UDP, EPROTONOSUPPORT,
     "socket(AF_INET, SOCK_DGRAM) socket(AF_INET6, SOCK_DGRAM)",
     "UDP sockets before Linux 7.2", "UDP ports (Linux 7.2)"},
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
        if (plan->host.landlock_abi >= bypasses[i].closed_from) {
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

int bypass_build(struct plan *plan, struct error *error)
{
    struct plan_filter *filter = &plan->filters[FILTER_BYPASS];

    filter->source = (struct profile){.machine = plan_rules(plan)->machine,
                                      .abis = plan_policy(plan)->abis,
                                      .default_action = SECCOMP_RET_ALLOW};
    if (plan->limits_access) {
        TRY(refuse_landlock_bypasses(plan, &filter->source, error));
    }
    if (plan->limits_access || plan->sandbox.enabled) {
        TRY(refuse(&filter->source, &typing, error));
    }
    if (plan->sandbox.enabled && !plan->scopes_signals && !plan->leaves_group) {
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
