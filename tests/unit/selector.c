/* What gen writes must mean, on every host, what it would have written there.
 */
#include "gen/edit.h"
#include "gen/gen.h"
#include "lib/profile/profile_json.h"
#include "tests/unit/unit.h"

enum {
    ROUNDS = 600,
    CALLS = 60,
};

static const char *const names[] = {"mincore", "msync"};

/* The capabilities at bit 1 and bit 30 are in and outside Docker's default set.
 */
static struct selector random_selector(void)
{
    static const struct selector tests[] = {
        {0},
        {0},
        {0},
        {.caps_held = 1U << 1},
        {.caps_lacked = 1U << 1},
        {.caps_held = 1U << 30},
        {.caps_lacked = 1U << 30},
        {.machines_excluded = 1},
        {.machines_excluded = ~1U},
        {.kernel_from = KERNEL_RELEASE(5, 0)},
        {.kernel_before = KERNEL_RELEASE(5, 0)},
        {.kernel_from = KERNEL_RELEASE(6, 0)},
        {.kernel_before = KERNEL_RELEASE(6, 0)},
    };
    struct selector selector;

    selector_intersect(
        &tests[random_below(COUNT_OF(tests))],
        &tests[random_below(2) ? 0 : random_below(COUNT_OF(tests))], &selector);
    return selector;
}

static struct pattern small_pattern(void)
{
    struct pattern pattern = {
        .syscall = syscall_by_name(names[random_below(COUNT_OF(names))])};
    uint64_t mask = random_below(4);

    pattern.conditions[random_below(2)] =
        (struct condition){COMPARE_BITS, mask, random_below(4) & mask};
    return pattern;
}

static void make_profile(struct profile *profile)
{
    static const uint32_t actions[] = {
        SECCOMP_RET_ALLOW, SECCOMP_RET_ALLOW, ACTION_ERRNO(EPERM),
        ACTION_ERRNO(EACCES), SECCOMP_RET_KILL_PROCESS};

    *profile =
        (struct profile){.machine = ABI_NATIVE,
                         .newest_known = syscall_newest_number(),
                         .abis = ABI_BIT(ABI_X86_64) | ABI_BIT(ABI_AARCH64),
                         .default_action = SECCOMP_RET_KILL_PROCESS};
    for (uint64_t count = 1 + random_below(5); count > 0; count--) {
        const struct pattern pattern = small_pattern();

        profile_add(profile, &pattern, actions[random_below(COUNT_OF(actions))],
                    ORIGIN_USER, NULL)
            ->selector = random_selector();
    }
}

static void generate(const struct profile *input, const struct pattern *denied,
                     struct profile *output)
{
    CLEANUP(gen_request_done)
    struct gen_request request = {.machines = input->abis,
                                  .target = ABI_COUNT,
                                  .on_violation = ON_VIOLATION_COUNT,
                                  .runtime = RUNTIME_NONE,
                                  .warn = notify_nobody};
    AUTO_PROFILE profile = {0};
    AUTO_JSON *document = NULL;
    AUTO_STRBUF json = {0};
    AUTO_PLAN plan = {0};
    struct error error;

    *array_push(&request.denied) = *denied;
    assert_ok(profile_flatten(input, array_push(&request.profiles), &error));
    assert_ok(gen_fit(&request, &profile, &plan, &error));
    profile_write(&profile, &json);
    assert_ok(json_parse(&json, "output", &document, &error));
    assert_ok(profile_read(document, "output", NULL, output, &error));
}

/* Returns false where the input's own entries clash. */
static bool compare_on(const struct host *host, struct profile *input,
                       struct profile *output, const struct pattern *denied)
{
    AUTO_PLAN before = {0};
    AUTO_PLAN after = {0};
    struct error error;

    input->machine = output->machine = host->machine;
    assert_ok(
        plan_build(output, host, &(struct plan_options){0}, &after, &error));
    if (plan_build(input, host, &(struct plan_options){0}, &before, &error) <
        0) {
        return false;
    }
    for (size_t i = 0; i < CALLS; i++) {
        const struct syscall *syscall =
            syscall_by_name(names[random_below(COUNT_OF(names))]);
        const struct call call = random_call(host->machine, syscall);
        uint32_t wanted = plan_verdict(&before, &call);

        if (action_permits(wanted) && denied->syscall == syscall &&
            pattern_admits(denied, call.arguments)) {
            wanted = SECCOMP_RET_KILL_PROCESS;
        }
        assert_int_equal(plan_verdict(&after, &call), wanted);
    }
    return true;
}

static void gen_keeps_the_meaning_on_every_host(void **state)
{
    size_t compared = 0;

    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        const struct pattern denied = small_pattern();
        AUTO_PROFILE input = {0};
        AUTO_PROFILE output = {0};

        make_profile(&input);
        generate(&input, &denied, &output);
        for (int major = 4; major <= 6; major++) {
            const struct host host = {random_below(2) ? ABI_X86_64
                                                      : ABI_AARCH64,
                                      .kernel = KERNEL_RELEASE(major, 0)};

            compared += compare_on(&host, &input, &output, &denied);
        }
    }
    assert_in_range(compared, 2 * ROUNDS, 3 * ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gen_keeps_the_meaning_on_every_host),
    };

    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
