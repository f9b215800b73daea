/* What each version of Landlock leaves open is refused, or is reported. */
#include "lib/plan/plan.h"
#include "lib/access/notation.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>

enum {
    NEWEST = 11,
    ALWAYS = NEWEST + 1,
    MULTIPATH_TCP = 262,
};

/* Without a rule, the profile limits no files. */
static int build(struct plan_options options, const char *rule, int abi,
                 struct plan *plan, struct error *error)
{
    const struct host host = {ABI_NATIVE, .landlock_abi = abi,
                              .has_terminal = true};
    AUTO_PROFILE profile = {.machine = ABI_NATIVE,
                            .abis = ABI_BIT(ABI_NATIVE),
                            .default_action = SECCOMP_RET_ALLOW,
                            .access.enforced = rule};

    if (rule) {
        TRY(access_parse(rule, &profile.access.rules, error));
    }
    TRY(plan_build(&profile, &host, &options, plan, error));
    return plan_compile(plan, error);
}

static bool refuses(const struct plan *plan, const char *name,
                    const uint64_t arguments[4])
{
    struct call call = {
        ABI_NATIVE,
        syscall_number(syscall_by_name(name), ABI_NATIVE),
        {arguments[0], arguments[1], arguments[2], arguments[3]}};
    uint32_t action = 0;

    assert_int_equal(
        filter_evaluate(&plan->filters[FILTER_BYPASS].program, &call, &action),
        0);
    assert_int_equal(action, plan_verdict(plan, &call));
    return action != SECCOMP_RET_ALLOW;
}

static void calls_are_refused_until_landlock_limits_them(void **state)
{
    static const struct {
        int allowed_from;
        const char *name;
        uint64_t arguments[4];
    } calls[] = {
        {1, "openat", {0, 0, O_WRONLY | O_TRUNC}},
        {1, "socketpair", {AF_UNIX, SOCK_STREAM}},
        {3, "openat", {0, 0, O_RDONLY | O_TRUNC | O_CLOEXEC}},
        {3, "openat2", {0}},
        {3, "truncate", {0}},
        {4, "socket", {AF_INET, SOCK_STREAM | SOCK_CLOEXEC}},
        {4, "socket", {AF_INET6, SOCK_STREAM, IPPROTO_TCP}},
        {9, "socket", {AF_UNIX, SOCK_STREAM}},
        {9, "socketpair", {AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK}},
        {10, "socket", {AF_INET, SOCK_DGRAM, IPPROTO_UDP}},
        {ALWAYS, "socket", {AF_INET, SOCK_STREAM, MULTIPATH_TCP}},
        {ALWAYS, "socket", {AF_INET6, SOCK_SEQPACKET}},
        {ALWAYS, "socket", {AF_INET, SOCK_DGRAM, IPPROTO_ICMP}},
        {ALWAYS, "socket", {AF_INET, SOCK_RAW, IPPROTO_TCP}},
        {ALWAYS, "sendto", {0, 0, 0, MSG_FASTOPEN | MSG_NOSIGNAL}},
        {ALWAYS, "io_uring_setup", {0}},
        {ALWAYS, "ioctl", {0, TIOCSTI}},
    };
    struct error error;

    (void)state;
    for (int abi = 1; abi <= NEWEST; abi++) {
        AUTO_PLAN plan = {0};

        assert_ok(
            build((struct plan_options){0}, "read:/usr", abi, &plan, &error));
        for (size_t i = 0; i < COUNT_OF(calls); i++) {
            if (refuses(&plan, calls[i].name, calls[i].arguments) !=
                (abi < calls[i].allowed_from)) {
                fail_msg("call %zu, %s, at version %d", i, calls[i].name, abi);
            }
        }
    }
}

static void a_rule_that_cannot_be_enforced_is_named(void **state)
{
    static const struct {
        int enforced_from;
        const char *rule;
        const char *feature;
    } cases[] = {
        {1, "read:/usr", "files"},
        {4, "connect:443", "TCP ports"},
        {4, "bind:80", "TCP ports"},
        {9, "unix:/run/tool.sock", "Unix sockets"},
        {10, "connect:53/udp", "UDP ports"},
    };
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int abi = cases[i].enforced_from;
        AUTO_PLAN refused = {0};
        AUTO_PLAN partial = {0};
        AUTO_PLAN whole = {0};

        assert_int_equal(build((struct plan_options){0}, cases[i].rule, abi - 1,
                               &refused, &error),
                         -ENOTSUP);
        assert_non_null(strstr(error.message, cases[i].feature));
        assert_ok(build((struct plan_options){.best_effort = true},
                        cases[i].rule, abi - 1, &partial, &error));
        assert_true(partial.dropped.count == 1 &&
                    strstr(partial.dropped.items[0], cases[i].feature));
        assert_ok(build((struct plan_options){0}, cases[i].rule, abi, &whole,
                        &error));
        assert_int_equal(whole.dropped.count, 0);
    }
}

static void best_effort_drops_only_what_it_names(void **state)
{
    AUTO_PLAN plan = {0};
    struct error error;

    (void)state;
    assert_ok(build((struct plan_options){.best_effort = true}, "connect:443",
                    LANDLOCK_TCP - 1, &plan, &error));
    assert_false(refuses(&plan, "socket", (uint64_t[4]){AF_INET, SOCK_STREAM}));
    assert_true(refuses(&plan, "socket", (uint64_t[4]){AF_INET, SOCK_DGRAM}));
    assert_true(refuses(&plan, "socket", (uint64_t[4]){AF_UNIX, SOCK_STREAM}));
}

static void a_sandbox_hides_sockets_where_landlock_can(void **state)
{
    const struct plan_options options = {.sandbox.ephemeral = true};
    AUTO_PLAN older = {0};
    AUTO_PLAN newer = {0};
    struct error error;

    (void)state;
    assert_ok(build(options, NULL, LANDLOCK_SCOPES - 1, &older, &error));
    assert_false(older.hides_sockets);
    assert_true(older.exposes_sockets);
    assert_ok(build(options, NULL, LANDLOCK_UNIX_PATHS, &newer, &error));
    assert_true(newer.hides_sockets);
    assert_false(newer.exposes_sockets);
    assert_true(refuses(&newer, "ioctl", (uint64_t[4]){0, TIOCSTI}));
}

static void a_sandbox_cannot_signal_its_group_without_scopes(void **state)
{
    const struct plan_options options = {.sandbox.ephemeral = true};
    AUTO_PLAN older = {0};
    AUTO_PLAN newer = {0};
    struct error error;

    (void)state;
    assert_ok(build(options, NULL, LANDLOCK_SCOPES - 1, &older, &error));
    assert_true(refuses(&older, "kill", (uint64_t[4]){0, SIGUSR1}));
    assert_true(refuses(&older, "kill", (uint64_t[4]){1ULL << 32, SIGUSR1}));
    assert_false(refuses(&older, "kill", (uint64_t[4]){2, SIGUSR1}));
    assert_ok(build(options, NULL, LANDLOCK_SCOPES, &newer, &error));
    assert_false(refuses(&newer, "kill", (uint64_t[4]){0, SIGUSR1}));
}

static void allow(struct profile *profile, const char *calls,
                  enum origin origin)
{
    AUTO_ARRAY pattern_list patterns = {0};
    struct error error;

    assert_ok(notation_parse_list(calls, &patterns, &error));
    array_each(pattern, &patterns) {
        profile_add(profile, pattern, SECCOMP_RET_ALLOW, origin, NULL);
    }
}

static bool scopes_signals(const struct profile *profile, const char *allowed,
                           int abi)
{
    const struct host host = {ABI_NATIVE, .landlock_abi = abi};
    AUTO_ARRAY pattern_list patterns = {0};
    AUTO_PLAN plan = {0};
    struct error error;

    if (allowed) {
        assert_ok(notation_parse(allowed, &patterns, &error));
    }
    assert_ok(plan_build(profile, &host,
                         &(struct plan_options){.allowed = patterns}, &plan,
                         &error));
    return plan.scopes_signals;
}

static void signals_are_scoped_until_a_rule_reaches_out(void **state)
{
    AUTO_PROFILE profile = {.machine = ABI_NATIVE, .abis = ABI_BIT(ABI_NATIVE)};

    (void)state;
    allow(&profile, "tgkill(SIGABRT)", ORIGIN_MARGIN);
    allow(&profile, "tgkill(SIGURG)", ORIGIN_OBSERVED);
    assert_true(scopes_signals(&profile, NULL, NEWEST));
    assert_false(scopes_signals(&profile, NULL, LANDLOCK_SCOPES - 1));
    assert_true(scopes_signals(&profile, "tgkill(SIGABRT)", NEWEST));
    assert_false(scopes_signals(&profile, "tgkill", NEWEST));
    allow(&profile, "kill(0)", ORIGIN_OBSERVED);
    assert_false(scopes_signals(&profile, NULL, NEWEST));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_are_refused_until_landlock_limits_them),
        cmocka_unit_test(a_rule_that_cannot_be_enforced_is_named),
        cmocka_unit_test(best_effort_drops_only_what_it_names),
        cmocka_unit_test(a_sandbox_hides_sockets_where_landlock_can),
        cmocka_unit_test(a_sandbox_cannot_signal_its_group_without_scopes),
        cmocka_unit_test(signals_are_scoped_until_a_rule_reaches_out),

    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
