/* What each version of Landlock leaves open is refused, or is reported. */
#include "runner/gaps.h"
#include "core/profile/refusals.h"
#include "core/profile/signals.h"
#include "core/syscall/notation.h"
#include "runner/landlock.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

enum {
    NEWEST = 11,
    ALWAYS = NEWEST + 1,
    MULTIPATH_TCP = 262,
};

static char notice[256];

static void __attribute__((format(printf, 1, 2)))
remember(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(notice, sizeof notice, format, arguments);
    va_end(arguments);
}

/* Without a rule, the profile limits no files. */
static int close_gaps(struct run_request request, const char *rule, int abi,
                      struct filter *filter, struct error *error)
{
    AUTO_PROFILE profile = {.host = ABI_NATIVE,
                            .abis = ABI_BIT(ABI_NATIVE),
                            .default_action = SECCOMP_RET_ALLOW,
                            .access.enforced = rule};
    const struct policy policy = {.abis = profile.abis};

    if (rule) {
        words_add(&profile.access.rules, rule);
    }
    request.profile = &profile;
    request.profile_name = "tool.json";
    request.notify = remember;
    *notice = '\0';
    return gaps_close(&request, &policy, abi, filter, error);
}

static bool refuses(const struct filter *filter, const char *name,
                    const uint64_t arguments[4])
{
    struct call call = {
        ABI_NATIVE,
        syscall_number(syscall_by_name(name), ABI_NATIVE),
        {arguments[0], arguments[1], arguments[2], arguments[3]}};
    uint32_t action = 0;

    assert_int_equal(filter_evaluate(filter, &call, &action), 0);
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
        AUTO_FILTER filter = {0};

        assert_ok(close_gaps((struct run_request){0}, "read:/usr", abi, &filter,
                             &error));
        for (size_t i = 0; i < COUNT_OF(calls); i++) {
            if (refuses(&filter, calls[i].name, calls[i].arguments) !=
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
        AUTO_FILTER refused = {0};
        AUTO_FILTER partial = {0};
        AUTO_FILTER whole = {0};

        assert_int_equal(close_gaps((struct run_request){0}, cases[i].rule,
                                    abi - 1, &refused, &error),
                         -ENOTSUP);
        assert_non_null(strstr(error.message, cases[i].feature));
        assert_ok(close_gaps((struct run_request){.best_effort = true},
                             cases[i].rule, abi - 1, &partial, &error));
        assert_non_null(strstr(notice, cases[i].feature));
        assert_ok(close_gaps((struct run_request){0}, cases[i].rule, abi,
                             &whole, &error));
        assert_string_equal(notice, "");
    }
}

static void best_effort_drops_only_what_it_names(void **state)
{
    AUTO_FILTER filter = {0};
    struct error error;

    (void)state;
    assert_ok(close_gaps((struct run_request){.best_effort = true},
                         "connect:443", LANDLOCK_TCP - 1, &filter, &error));
    assert_false(
        refuses(&filter, "socket", (uint64_t[4]){AF_INET, SOCK_STREAM}));
    assert_true(refuses(&filter, "socket", (uint64_t[4]){AF_INET, SOCK_DGRAM}));
    assert_true(
        refuses(&filter, "socket", (uint64_t[4]){AF_UNIX, SOCK_STREAM}));
}

static void a_sandbox_says_when_sockets_stay_in_reach(void **state)
{
    const struct run_request request = {.sandbox.wanted = true};
    AUTO_FILTER older = {0};
    AUTO_FILTER newer = {0};
    struct error error;

    (void)state;
    assert_ok(
        close_gaps(request, NULL, LANDLOCK_UNIX_PATHS - 1, &older, &error));
    assert_non_null(strstr(notice, "cannot hide Unix sockets"));
    assert_ok(close_gaps(request, NULL, LANDLOCK_UNIX_PATHS, &newer, &error));
    assert_string_equal(notice, "");
    assert_true(refuses(&newer, "ioctl", (uint64_t[4]){0, TIOCSTI}));
}

static void a_sandbox_cannot_signal_its_group_without_scopes(void **state)
{
    const struct run_request request = {.sandbox.wanted = true};
    AUTO_FILTER older = {0};
    AUTO_FILTER newer = {0};
    struct error error;

    (void)state;
    assert_ok(close_gaps(request, NULL, LANDLOCK_SCOPES - 1, &older, &error));
    assert_true(refuses(&older, "kill", (uint64_t[4]){0, SIGUSR1}));
    assert_true(refuses(&older, "kill", (uint64_t[4]){1ULL << 32, SIGUSR1}));
    assert_false(refuses(&older, "kill", (uint64_t[4]){2, SIGUSR1}));
    assert_ok(close_gaps(request, NULL, LANDLOCK_SCOPES, &newer, &error));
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

static void a_profile_says_when_its_margin_can_signal_outside(void **state)
{
    AUTO_PROFILE profile = {0};

    (void)state;
    *notice = '\0';
    allow(&profile, "tgkill(SIGABRT)", ORIGIN_MARGIN);
    allow(&profile, "tgkill(SIGURG)", ORIGIN_OBSERVED);
    profile_warn_of_signals(&profile, remember);
    assert_true(profile_scopes_signals(&profile));
    assert_string_equal(notice, "");
    allow(&profile, "kill(0)", ORIGIN_OBSERVED);
    profile_warn_of_signals(&profile, remember);
    assert_false(profile_scopes_signals(&profile));
    assert_non_null(strstr(notice, "allows kill(0)"));
}

static void a_grant_that_is_always_refused_is_named(void **state)
{
    AUTO_PROFILE profile = {0};
    struct error error;

    (void)state;
    *notice = '\0';
    allow(&profile,
          "ioctl socket(AF_UNIX) socket(AF_INET, SOCK_STREAM, 0) "
          "socket(AF_INET, SOCK_RAW, 1) socket(AF_INET6, SOCK_STREAM, 262)",
          ORIGIN_OBSERVED);
    assert_ok(refusals_warn(&profile, remember, &error));
    assert_string_equal(notice, "");
    profile.access.enforced = true;
    assert_ok(refusals_warn(&profile, remember, &error));
    assert_non_null(strstr(notice, "refuses socket(AF_INET, SOCK_RAW"));
    assert_non_null(strstr(notice, "and socket(AF_INET6, SOCK_STREAM"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_are_refused_until_landlock_limits_them),
        cmocka_unit_test(a_rule_that_cannot_be_enforced_is_named),
        cmocka_unit_test(best_effort_drops_only_what_it_names),
        cmocka_unit_test(a_sandbox_says_when_sockets_stay_in_reach),
        cmocka_unit_test(a_sandbox_cannot_signal_its_group_without_scopes),
        cmocka_unit_test(a_profile_says_when_its_margin_can_signal_outside),
        cmocka_unit_test(a_grant_that_is_always_refused_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
