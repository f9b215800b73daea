/* The files in rules/ against the syscall table, and against one another. */
#include "lib/profile/reach.h"

#include "lib/syscall/region.h"
#include "tests/unit/unit.h"

extern const char data_audit[], data_entry_points[], data_warnings[];
extern const char data_libc[], data_margin[];

static void fail_at(const struct pattern *pattern, const char *complaint)
{
    AUTO_STRBUF call = {0};

    notation_format(pattern, &call);
    fail_msg("%s: %s", call.data, complaint);
}

static stanza_list stanzas_of(const char *content)
{
    stanza_list stanzas = {0};
    struct error error;

    assert_ok(stanzas_parse(content, "rules", &stanzas, &error));
    assert_true(stanzas.count > 0);
    return stanzas;
}

static void every_syscall_has_a_reach(void **state)
{
    (void)state;
    for (size_t i = 0; i < syscall_count; i++) {
        const struct pattern whole = {.syscall = &syscalls[i]};
        bool named = false;

        array_each(stanza, reach_stanzas()) {
            named |= region_overlaps(&stanza->subjects, &whole);
        }
        if (!named) {
            fail_at(&whole, "rules/reach.rules does not name it");
        }
    }
}

static void values_decide_the_reach(void **state)
{
    static const struct {
        const char *call;
        enum reach reach;
    } rows[] = {
        {"ioctl(FIONREAD)", REACH_HARMLESS},
        {"ioctl(FICLONE)", REACH_OPTIONAL},
        {"ioctl(TCFLSH)", REACH_SIBLING},
        {"ioctl(TIOCSTI)", REACH_CAPABILITY},
        {"ioctl(0x1234)", REACH_CAPABILITY},
        {"ioctl", REACH_CAPABILITY},
        {"clone(CLONE_THREAD|CLONE_NEWUSER)", REACH_CAPABILITY},
        {"prlimit64(*, RLIMIT_NOFILE)", REACH_CAPABILITY},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct pattern pattern = parsed(rows[i].call);

        assert_int_equal(reach_of(&pattern), rows[i].reach);
    }
}

static void libc_and_runtimes_get_only_harmless_calls_and_signals(void **state)
{
    const char *const files[] = {data_libc, data_margin};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_STANZAS stanzas = stanzas_of(files[i]);

        array_each(stanza, &stanzas) {
            array_each(pattern, &stanza->subjects) {
                if (action_permits(stanza->action) &&
                    reach_of(pattern) < REACH_OPTIONAL &&
                    !pattern->syscall->signals) {
                    fail_at(pattern, stanza->why);
                }
            }
        }
    }
}

static void assert_never_granted(const pattern_list *doors,
                                 const struct stanza *finding, enum reach least)
{
    array_each(stanza, reach_stanzas()) {
        array_each(pattern, &stanza->subjects) {
            if (stanza->reach >= least && action_permits(stanza->action) &&
                region_overlaps(doors, pattern) &&
                !region_has_cover(&finding->unless.patterns, pattern) &&
                !strv_contains(&stanza->unless.facts, "x32")) {
                fail_at(pattern, finding->why);
            }
        }
    }
}

static void no_grant_opens_what_the_audit_reports(void **state)
{
    const char *const files[] = {data_entry_points, data_warnings, data_audit};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_STANZAS findings = stanzas_of(files[i]);

        array_each(finding, &findings) {
            /* A sibling may repeat a lesser finding of its capability, or earn
             * a warning about file rules. */
            bool grave = finding->level ? string_equal(finding->level, "high")
                                        : files[i] != data_warnings ||
                                              !finding->when.count;
            enum reach least = grave ? REACH_SIBLING : REACH_HARMLESS;

            assert_never_granted(&finding->subjects, finding, least);
            array_each(trigger, &finding->when) {
                assert_never_granted(&trigger->patterns, finding, least);
            }
        }
    }
}

static void every_function_makes_calls_that_exist(void **state)
{
    static const char *const rows[][3] = {
#define FUNCTIONS(...) {__VA_ARGS__},
#include "tracer/imports.def"
#undef FUNCTIONS
    };
    AUTO_ARRAY pattern_list patterns = {0};
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_ok(notation_parse_list(rows[i][1], &patterns, &error));
        assert_ok(notation_parse_list(rows[i][2] ?: "", &patterns, &error));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_syscall_has_a_reach),
        cmocka_unit_test(values_decide_the_reach),
        cmocka_unit_test(libc_and_runtimes_get_only_harmless_calls_and_signals),
        cmocka_unit_test(no_grant_opens_what_the_audit_reports),
        cmocka_unit_test(every_function_makes_calls_that_exist),
    };

    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
