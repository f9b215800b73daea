/* Each index must answer as a walk over the whole list would. */
#include "core/access/set.h"
#include "core/profile/profile.h"
#include "core/trace/trace.h"
#include "tests/unit/unit.h"

enum {
    ROUNDS = 3000
};

/* "a-" and "a0" sort on each side of "a/". */
static char *random_rule(void)
{
    static const char *const starts[] = {"", "", "$PWD", "$HOME"};
    static const char *const names[] = {"a", "a-", "a0", "b"};
    enum access_kind kind = (enum access_kind)random_below(ACCESS_CREATE);
    AUTO_TEXT target = {0};

    if (kind == ACCESS_CONNECT || kind == ACCESS_BIND) {
        text_add(&target, "5%s%s", random_below(2) ? "3" : "",
                 random_below(2) ? "/udp" : "");
        return access_make(kind, target.data);
    }
    text_add(&target, "%s",
             kind == ACCESS_UNIX && !random_below(3)
                 ? "@"
                 : starts[random_below(COUNT_OF(starts))]);
    for (uint64_t depth = random_below(3); depth > 0; depth--) {
        text_add(&target, "/%s", names[random_below(COUNT_OF(names))]);
    }
    return access_make(kind, target.length ? target.data : "/");
}

static void fill(word_list *rules)
{
    for (uint64_t count = random_below(12); count > 0; count--) {
        *array_push(rules) = random_rule();
    }
}

static void a_set_covers_what_a_member_does(void **state)
{
    size_t yeses = 0;

    (void)state;
    for (int round = 0; round < 10 * ROUNDS; round++) {
        AUTO_FREE char *asked = random_rule();
        AUTO_WORDS rules = {0};
        bool above = false;
        bool below = false;

        fill(&rules);
        array_each(rule, &rules) {
            above |= access_covers(*rule, asked);
            below |= access_covers(asked, *rule);
        }
        AUTO_ACCESS_SET set = access_set_of(&rules);
        const char *within = access_set_find_within(&set, asked);
        assert_int_equal(access_set_has(&set, asked),
                         words_contain(&rules, asked));
        assert_int_equal(access_set_covers(&set, asked), above);
        assert_int_equal(within != NULL, below);
        assert_true(!within || access_covers(asked, within));
        access_set_reduce(&set);
        assert_int_equal(access_set_covers(&set, asked), above);
        yeses += above && below;
    }
    assert_true(yeses > ROUNDS / 10);
}

static void denying_a_read_denies_exec_but_not_the_reverse(void **state)
{
    AUTO_WORDS rules = {0};

    (void)state;
    words_push(&rules, "read:/a");
    words_push(&rules, "exec:/b");
    AUTO_ACCESS_SET set = access_set_of(&rules);
    assert_true(access_set_denies(&set, "exec:/a/x"));
    assert_true(access_set_denies(&set, "list:/a"));
    assert_true(access_set_denies(&set, "exec:/b/x"));
    assert_false(access_set_denies(&set, "read:/b/x"));
    assert_false(access_set_denies(&set, "write:/a"));
}

static void a_profiles_index_follows_every_edit(void **state)
{
    AUTO_PROFILE profile = {0};

    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        const struct pattern pattern =
            random_pattern(&syscalls[random_below(4)]);
        size_t count = 0;

        if (!random_below(50)) {
            profile_sort(&profile);
        } else if (profile.rules.count && random_below(2)) {
            profile_remove(&profile, random_below(profile.rules.count));
        } else {
            profile_add(&profile, &pattern, 0, ORIGIN_USER, "why");
        }
        const position_list *kin = syscall_index_find(&profile.index, &pattern);
        array_each(rule, &profile.rules) {
            size_t listed = 0;

            array_each(position, kin) {
                listed += &profile.rules.items[*position] == rule;
            }
            assert_int_equal(listed, rule->pattern.syscall == pattern.syscall);
            count += listed;
        }
        assert_int_equal(count, kin->count);
    }
}

static void a_sighting_is_found_before_and_after_sorting(void **state)
{
    AUTO_TRACE trace = {0};

    (void)state;
    for (int round = 0; round < ROUNDS / 10; round++) {
        const struct sighting_key key = {
            .pattern = random_pattern(&syscalls[random_below(4)])};

        assert_int_equal(
            pattern_compare(&trace_note(&trace, &key, 0, NULL)->key.pattern,
                            &key.pattern),
            0);
        if (!random_below(20)) {
            trace_sort(&trace);
        }
        array_each(sighting, &trace.sightings) {
            assert_ptr_equal(trace_find(&trace, &sighting->key), sighting);
        }
    }
    trace_sort(&trace);
    for (size_t i = 1; i < trace.sightings.count; i++) {
        assert_true(pattern_compare(&trace.sightings.items[i - 1].key.pattern,
                                    &trace.sightings.items[i].key.pattern) < 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_set_covers_what_a_member_does),
        cmocka_unit_test(denying_a_read_denies_exec_but_not_the_reverse),
        cmocka_unit_test(a_profiles_index_follows_every_edit),
        cmocka_unit_test(a_sighting_is_found_before_and_after_sorting),
    };

    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
