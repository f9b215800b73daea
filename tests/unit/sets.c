/* Each index must answer as a walk over the whole list would. */
#include "lib/access/notation.h"
#include "lib/profile/profile.h"
#include "lib/trace/trace.h"
#include "lib/util/file.h"
#include "tests/unit/unit.h"

enum {
    ROUNDS = 3000
};

/* "a-" and "a0" sort on each side of "a/". */
static char *random_notation(void)
{
    static const char *const starts[] = {"", "", "$PWD", "$HOME"};
    static const char *const names[] = {"a", "a-", "a0", "b"};
    enum access_kind kind = (enum access_kind)random_below(ACCESS_CREATE);
    AUTO_STRBUF target = {0};

    if (kind == ACCESS_CONNECT || kind == ACCESS_BIND) {
        strbuf_add(&target, "5%s%s", random_below(2) ? "3" : "",
                   random_below(2) ? "/udp" : "");
        return string_format("%s:%s", access_kind_names[kind], target.data);
    }
    strbuf_add(&target, "%s",
               kind == ACCESS_UNIX && !random_below(3)
                   ? "@"
                   : starts[random_below(COUNT_OF(starts))]);
    for (uint64_t depth = random_below(3); depth > 0; depth--) {
        strbuf_add(&target, "/%s", names[random_below(COUNT_OF(names))]);
    }
    return string_format("%s:%s", access_kind_names[kind],
                         target.length ? target.data : "/");
}

static struct access_rule parsed_rule(const char *notation)
{
    AUTO_ARRAY struct access_set one = {0};
    struct error error;

    assert_ok(access_parse(notation, &one, &error));
    return one.count ? one.items[0] : access_of_path(ACCESS_READ, "/");
}

static struct access_rule random_rule(void)
{
    AUTO_FREE char *notation = random_notation();

    return parsed_rule(notation);
}

static bool access_covers(const struct access_rule *rule,
                          const struct access_rule *need)
{
    if (rule->base == BASE_NONE || need->base == BASE_NONE) {
        return access_compare(rule, need) == 0;
    }
    /* The kernel allows every abstract socket, or none. */
    if (rule->base == BASE_ABSTRACT || need->base == BASE_ABSTRACT) {
        return rule->base == need->base;
    }
    return (rule->kind == need->kind ||
            (rule->kind == ACCESS_READ && need->kind == ACCESS_LIST) ||
            (rule->kind == ACCESS_EXEC && need->kind == ACCESS_READ)) &&
           (rule->base == need->base ? path_within(need->path, rule->path)
                                     : rule->base == BASE_ROOT && !*rule->path);
}

static void a_set_covers_what_a_member_does(void **state)
{
    size_t yeses = 0;

    (void)state;
    for (int round = 0; round < 10 * ROUNDS; round++) {
        AUTO_ACCESS asked = random_rule();
        AUTO_ACCESS_SET set = {0};
        bool member = false;
        bool above = false;
        bool below = false;

        for (uint64_t count = random_below(12); count > 0; count--) {
            AUTO_ACCESS rule = random_rule();

            member |= access_compare(&rule, &asked) == 0;
            above |= access_covers(&rule, &asked);
            below |= access_covers(&asked, &rule);
            access_set_push(&set, &rule);
        }
        access_set_sort(&set);
        const struct access_rule *within = access_set_find_within(&set, &asked);
        assert_int_equal(access_set_has(&set, &asked), member);
        assert_int_equal(access_set_covers(&set, &asked), above);
        assert_int_equal(within != NULL, below);
        assert_true(!within || access_covers(&asked, within));
        access_set_reduce(&set);
        assert_int_equal(access_set_covers(&set, &asked), above);
        yeses += above && below;
    }
    assert_true(yeses > ROUNDS / 10);
}

static bool denies(const struct access_set *set, const char *notation)
{
    AUTO_ACCESS rule = parsed_rule(notation);

    return access_set_denies(set, &rule);
}

static void denying_a_read_denies_exec_but_not_the_reverse(void **state)
{
    AUTO_ACCESS_SET set = {0};

    (void)state;
    *array_push(&set) = parsed_rule("read:/a");
    *array_push(&set) = parsed_rule("exec:/b");
    access_set_sort(&set);
    assert_true(denies(&set, "exec:/a/x"));
    assert_true(denies(&set, "list:/a"));
    assert_true(denies(&set, "exec:/b/x"));
    assert_false(denies(&set, "read:/b/x"));
    assert_false(denies(&set, "write:/a"));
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
        const position_list *positions =
            syscall_index_find(&profile.index, &pattern);
        array_each(rule, &profile.rules) {
            size_t listed = 0;

            array_each(position, positions) {
                listed += &profile.rules.items[*position] == rule;
            }
            assert_int_equal(listed, rule->pattern.syscall == pattern.syscall);
            count += listed;
        }
        assert_int_equal(count, positions->count);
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
