#include "core/profile/refusals.h"

#include "core/access/landlock_abi.h"
#include "core/syscall/notation.h"

#include <limits.h>
#include <netinet/in.h>

enum {
    NEVER = INT_MAX,
    NEWEST_LANDLOCK = NEVER - 1,
    CALLS_SHOWN = 5,
};

enum need {
    NEED_NOTHING,
    NEED_TCP,
    NEED_UDP,
    NEED_UNIX_PATH,
};

/* Below the Landlock version that limits them, the calls are refused. If a
 * rule needs them, it cannot be enforced. */
struct gap {
    int closed_from;
    enum need need;
    int code;
    const char *calls;
    const char *what;
    const char *feature;
};

static const char other_sockets[] = "sockets that port rules cannot limit";

static const struct gap gaps[] = {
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
static const struct gap typing = {.code = EPERM,
                                  .calls = "ioctl(TIOCSTI) ioctl(TIOCLINUX)",
                                  .what = "typing into the terminal"};

static int refuse(struct profile *profile, const struct gap *gap,
                  struct error *error)
{
    AUTO_ARRAY pattern_list patterns = {0};

    TRY(notation_parse_list(gap->calls, &patterns, error));
    array_each(pattern, &patterns) {
        profile_add(profile, pattern, ACTION_ERRNO(gap->code), ORIGIN_USER,
                    gap->what);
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

static int close_landlock_gaps(const struct refusal_request *request,
                               struct refusals *refusals, struct error *error)
{
    if (request->landlock_abi < LANDLOCK_FILES) {
        words_push(&refusals->missing,
                   "files, ports or Unix sockets (Linux 5.13)");
        return 0;
    }
    refuse_other_protocols(&refusals->profile);
    for (const struct gap *gap = gaps; gap < gaps + COUNT_OF(gaps); gap++) {
        if (request->landlock_abi >= gap->closed_from) {
            continue;
        }
        if (is_needed(&request->access->rules, gap->need)) {
            words_push(&refusals->missing, gap->feature);
        } else {
            TRY(refuse(&refusals->profile, gap, error));
        }
    }
    return 0;
}

int refusals_build(const struct refusal_request *request,
                   struct refusals *refusals, struct error *error)
{
    struct profile *profile = &refusals->profile;

    *profile = (struct profile){.host = ABI_NATIVE,
                                .abis = request->abis,
                                .default_action = SECCOMP_RET_ALLOW};
    if (request->access->enforced) {
        TRY(close_landlock_gaps(request, refusals, error));
    }
    if (request->access->enforced || request->sandbox) {
        TRY(refuse(profile, &typing, error));
    }
    if (request->shares_group && request->landlock_abi < LANDLOCK_SCOPES) {
        refuse_own_group(profile);
    }
    return policy_build(profile, VIEW_SNUG, &refusals->policy, error);
}

void refusals_done(struct refusals *refusals)
{
    policy_done(&refusals->policy);
    profile_done(&refusals->profile);
    words_done(&refusals->missing);
}

const struct rule *refusals_find(const struct refusals *refusals,
                                 const struct call *call)
{
    struct clause_span span =
        policy_clauses(&refusals->policy, call->abi, call->number);

    array_each(clause, &span) {
        if (pattern_admits(&clause->pattern, call->arguments)) {
            return clause->rule;
        }
    }
    return NULL;
}

static bool is_refused_whole(const struct refusals *refusals,
                             const struct pattern *pattern)
{
    array_each(refusal, &refusals->profile.rules) {
        if (pattern_covers(&refusal->pattern, pattern)) {
            return true;
        }
    }
    return false;
}

int refusals_warn(const struct profile *profile, notify_fn *warn,
                  struct error *error)
{
    const struct refusal_request request = {.access = &profile->access,
                                            .landlock_abi = NEWEST_LANDLOCK};
    AUTO_REFUSALS refusals = {0};
    AUTO_WORD_SET calls = {0};
    AUTO_TEXT list = {0};

    TRY(refusals_build(&request, &refusals, error));
    array_each(rule, &profile->rules) {
        AUTO_TEXT call = {0};

        if ((rule->origin == ORIGIN_OBSERVED || rule->origin == ORIGIN_USER) &&
            action_permits(rule->action) &&
            is_refused_whole(&refusals, &rule->pattern)) {
            notation_format(&rule->pattern, &call);
            word_set_add(&calls, call.data);
        }
    }
    if (calls.list.count) {
        words_join(&calls.list, CALLS_SHOWN, &list);
        warn("under file and network rules snug run refuses %s, which could "
             "get around them",
             list.data);
    }
    return 0;
}
