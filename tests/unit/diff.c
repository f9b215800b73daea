/* A diff must agree with the two profiles' verdicts on each call. */
#include "review/review.h"
#include "tests/unit/unit.h"

#include <string.h>

enum {
    PAIRS = 400,
    RULE_LIMIT = 4,
    /* Conditions use three bits, and a fourth stands for all the others. */
    VALUE_BITS = 7,
    VALUES = 16,
};

/* Its arguments have 64 bits, so the kernel reads all that a filter sees. */
static const struct syscall *wide_syscall(void)
{
    return syscall_by_name("mincore");
}

/* One range in a rule is enough: two multiply its pieces, and the time. */
static struct pattern any_pattern(void)
{
    struct pattern pattern = random_pattern(wide_syscall());

    for (size_t i = 1; i < SYSCALL_ARGUMENTS; i++) {
        if (pattern.conditions[i].comparison != COMPARE_BITS) {
            pattern.conditions[i] = (struct condition){0};
        }
    }
    return pattern;
}

/* With these, every difference between two profiles shows in small values. */
static struct pattern small_pattern(void)
{
    struct pattern pattern = any_pattern();

    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        pattern.conditions[i].value &= VALUE_BITS;
        pattern.conditions[i].mask &= VALUE_BITS;
    }
    return pattern;
}

static bool build(struct subject *subject)
{
    struct error error;

    return subject_plan(subject, notify_nobody, &error) == 0;
}

/* The two share most of their rules, as a profile and its successor do. */
static bool make_pair(struct pattern (*make)(void), struct subject *old,
                      struct subject *new)
{
    static const uint32_t actions[] = {SECCOMP_RET_ALLOW, SECCOMP_RET_ALLOW,
                                       SECCOMP_RET_LOG, ACTION_ERRNO(EPERM)};

    old->path = new->path = "profile";
    old->profile = new->profile = (struct profile){
        .machine = ABI_NATIVE,
        .abis = ABI_BIT(ABI_NATIVE),
        .default_action =
            random_below(4) ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ALLOW};
    for (uint64_t count = 1 + random_below(RULE_LIMIT); count > 0; count--) {
        struct pattern pattern = make();
        uint32_t action = actions[random_below(COUNT_OF(actions))];
        uint64_t owner = random_below(3);

        if (owner != 0) {
            profile_add(&old->profile, &pattern, action, ORIGIN_USER, NULL);
        }
        if (owner != 1) {
            profile_add(&new->profile, &pattern, action, ORIGIN_USER, NULL);
        }
    }
    return build(old) && build(new);
}

/* A pair may be refused, but only for its size. */
static bool compare(const struct subject *old, const struct subject *new,
                    bool *ret_wider)
{
    struct page page = {0};
    struct error error;
    int result =
        review_diff(old, new, NULL, notify_nobody, &page, ret_wider, &error);

    page_done(&page);
    if (result < 0) {
        assert_non_null(strstr(error.message, "too intricate"));
    }
    return result == 0;
}

static bool is_gained(const struct subject *old, const struct subject *new,
                      const struct call *call)
{
    return action_permits(plan_verdict(&new->plans[ENFORCER_SNUG], call)) &&
           !action_permits(plan_verdict(&old->plans[ENFORCER_SNUG], call));
}

/* Tries each small value, alone and with a higher bit set. */
static bool gains_small_call(const struct subject *old,
                             const struct subject *new)
{
    struct call call = random_call(ABI_NATIVE, wide_syscall());

    for (uint64_t i = 0; i < VALUES * VALUES * VALUES; i++) {
        call.arguments[0] = i % VALUES;
        call.arguments[1] = i / VALUES % VALUES;
        call.arguments[2] = i / VALUES / VALUES;
        if (is_gained(old, new, &call)) {
            return true;
        }
    }
    return false;
}

static void wider_exactly_when_some_call_is_gained(void **state)
{
    size_t verdicts[2] = {0};

    (void)state;
    for (size_t round = 0; round < PAIRS; round++) {
        AUTO_SUBJECT old = {0};
        AUTO_SUBJECT new = {0};
        bool wider = false;

        if (make_pair(small_pattern, &old, &new) &&
            compare(&old, &new, &wider)) {
            assert_int_equal(wider, gains_small_call(&old, &new));
            verdicts[wider]++;
        }
    }
    assert_in_range(verdicts[false], PAIRS / 5, PAIRS);
    assert_in_range(verdicts[true], PAIRS / 5, PAIRS);
}

static void no_gain_is_missed_at_any_boundary(void **state)
{
    size_t checked = 0;

    (void)state;
    for (size_t round = 0; round < PAIRS; round++) {
        AUTO_SUBJECT old = {0};
        AUTO_SUBJECT new = {0};
        bool wider = false;

        if (!make_pair(any_pattern, &old, &new) ||
            !compare(&old, &new, &wider) || wider) {
            continue;
        }
        checked++;
        for (size_t i = 0; i < 2000; i++) {
            struct call call = random_call(ABI_NATIVE, wide_syscall());

            assert_false(is_gained(&old, &new, &call));
        }
    }
    assert_in_range(checked, PAIRS / 5, PAIRS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wider_exactly_when_some_call_is_gained),
        cmocka_unit_test(no_gain_is_missed_at_any_boundary),
    };

    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
