#include "lib/syscall/region.h"
#include "tests/unit/unit.h"

#include <seccomp.h>
#include <string.h>

static void table_is_sorted_and_numbers_are_distinct(void **state)
{
    (void)state;
    for (size_t i = 0; i < syscall_count; i++) {
        assert_true(i == 0 ||
                    strcmp(syscalls[i - 1].name, syscalls[i].name) < 0);
        for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
            if (syscalls[i].numbers[abi] != SYSCALL_ABSENT) {
                assert_ptr_equal(
                    syscall_by_number(abi, syscall_number(&syscalls[i], abi)),
                    &syscalls[i]);
            }
        }
    }
}

static void table_agrees_with_libseccomp(void **state)
{
    size_t compared = 0;

    (void)state;
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        for (uint32_t low = 0; low <= syscall_newest_number(); low++) {
            uint32_t number = low | (abi == ABI_X32 ? X32_NUMBER_BIT : 0);
            const struct syscall *syscall = syscall_by_number(abi, number);
            AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(
                abi == ABI_X32 ? SCMP_ARCH_X32 : abis[abi].audit_arch,
                (int)number);

            /* arm has two names for this one. */
            if (name && !string_equal(name, "sync_file_range2")) {
                assert_string_equal(syscall ? syscall->name : "", name);
                compared++;
            }
        }
    }
    assert_true(compared > 1500);
}

/* The eBPF program packs flags and presence into the last argument's slot. */
static void filtered_arguments_fit_both_tracers(void **state)
{
    (void)state;
    for (size_t i = 0; i < syscall_count; i++) {
        for (size_t k = 0; k < syscall_filtered_count(&syscalls[i]); k++) {
            const struct argument *argument = &syscalls[i].filtered[k];

            assert_true(argument->index < strlen(syscalls[i].signature));
            assert_true(argument->index < SYSCALL_ARGUMENTS - 1);
            assert_true(argument->kind == ARGUMENT_PRESENCE ||
                        argument->mask <= UINT32_MAX);
            assert_true(
                argument->kind != ARGUMENT_POINTED ||
                (k == 0 && (argument->index == 0 || argument->index == 2)));
        }
    }
}

static void rows_refer_to_calls_and_arguments_that_exist(void **state)
{
    (void)state;
    for (size_t i = 0; i < syscall_count; i++) {
        const struct syscall *row = &syscalls[i];

        for (size_t k = 0; k < SYSCALL_OPERAND_LIMIT; k++) {
            assert_true(row->operands[k].kind != OPERAND_PATH ||
                        row->signature[row->operands[k].index] == 's');
        }
        if (row->opaque && row->opaque != OPAQUE_RING) {
            assert_int_equal(
                syscall_filtered_count(syscall_by_name(row->fall_back)), 1);
        }
        if (row->arm64) {
            assert_int_not_equal(
                syscall_number(parsed(row->arm64).syscall, ABI_AARCH64),
                SYSCALL_ABSENT);
            assert_ptr_equal(parsed(row->arm64_for ?: row->name).syscall, row);
        }
    }
}

static void notation_reads_back_as_written(void **state)
{
    static const char *const texts[] = {
        "read",
        "socket(AF_INET6, SOCK_STREAM, IPPROTO_TCP)",
        "socket(AF_UNIX, *, *)",
        "setsockopt(SOL_SOCKET, SO_REUSEADDR)",
        "openat(O_WRONLY|O_CREAT|O_TRUNC)",
        "clone(+CLONE_NEWUSER)",
        "prlimit64(0, RLIMIT_STACK, NULL)",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct pattern pattern = parsed(texts[i]);
        AUTO_STRBUF again = {0};

        notation_format(&pattern, &again);
        assert_string_equal(again.data, texts[i]);
    }
}

static bool region_admits(const pattern_list *region, const struct call *call)
{
    bool admits = false;

    array_each(pattern, region) {
        admits |= pattern_admits(pattern, call->arguments);
    }
    return admits;
}

static void set_arithmetic_matches_membership(void **state)
{
    const struct syscall *syscall = syscall_by_name("getppid");
    size_t compared = 0;

    (void)state;
    for (size_t round = 0; round < 300; round++) {
        const struct pattern a = random_pattern(syscall);
        const struct pattern b = random_pattern(syscall);
        bool covers = pattern_covers(&b, &a);
        bool overlaps = pattern_overlaps(&a, &b);
        AUTO_ARRAY pattern_list rest = {0};

        if (region_expand(&a, UINT64_MAX, &rest) < 0 || rest.count > 200 ||
            region_subtract(&rest, &b, UINT64_MAX) < 0) {
            continue;
        }
        compared++;
        assert_true(!overlaps || covers == (rest.count == 0));
        for (size_t i = 0; i < 100; i++) {
            struct call call = random_call(ABI_NATIVE, syscall);
            bool in_a = pattern_admits(&a, call.arguments);
            bool in_b = pattern_admits(&b, call.arguments);

            assert_int_equal(region_admits(&rest, &call), in_a && !in_b);
            assert_true(overlaps || !(in_a && in_b));
        }
    }
    assert_true(compared > 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(table_is_sorted_and_numbers_are_distinct),
        cmocka_unit_test(table_agrees_with_libseccomp),
        cmocka_unit_test(filtered_arguments_fit_both_tracers),
        cmocka_unit_test(rows_refer_to_calls_and_arguments_that_exist),
        cmocka_unit_test(notation_reads_back_as_written),
        cmocka_unit_test(set_arithmetic_matches_membership),
    };

    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
