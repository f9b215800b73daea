/* A profile's meaning, its compiled program and the kernel must agree. */
#include "gen/edit.h"
#include "lib/plan/compile.h"
#include "lib/profile/profile_json.h"
#include "tests/unit/unit.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PROFILES = 300,
    CALLS = 300,
    DEFAULT_ERRNO = 100,
};

/* These ignore their arguments, and never fail. */
static const struct syscall *random_syscall(void)
{
    static const char *const names[] = {"getppid", "getuid", "getegid"};

    return syscall_by_name(names[random_below(COUNT_OF(names))]);
}

static void make_profile(struct profile *profile, bool every_abi)
{
    static const uint32_t actions[] = {SECCOMP_RET_ALLOW, SECCOMP_RET_ALLOW,
                                       SECCOMP_RET_ALLOW, ACTION_ERRNO(101),
                                       ACTION_ERRNO(DEFAULT_ERRNO)};

    *profile = (struct profile){
        .machine = ABI_NATIVE,
        .abis = every_abi ? ABI_BIT(ABI_COUNT) - 1 : ABI_BIT(ABI_NATIVE),
        .default_action =
            random_below(4) ? ACTION_ERRNO(DEFAULT_ERRNO) : SECCOMP_RET_ALLOW,
        .newest_known = syscall_newest_number()};
    for (uint64_t count = 1 + random_below(7); count > 0; count--) {
        struct pattern pattern = random_pattern(random_syscall());

        profile_add(profile, &pattern, actions[random_below(COUNT_OF(actions))],
                    ORIGIN_USER, "why");
    }
    profile_add(profile, &(struct pattern){.syscall = syscall_by_name("exit")},
                SECCOMP_RET_ALLOW, ORIGIN_USER, NULL);
}

/* A profile may be refused, but only for a clash or for its size. */
static bool compile(const struct profile *profile, struct policy *policy,
                    struct filter *filter)
{
    struct error error;

    if (policy_build(profile, ENFORCER_SNUG, policy, &error) < 0) {
        assert_non_null(strstr(error.message, "disagree"));
        return false;
    }
    if (filter_compile(policy, filter, &error) < 0) {
        if (!strstr(error.message, "too large")) {
            fail_msg("%s", error.message);
        }
        return false;
    }
    return true;
}

static void ask_kernel(const struct filter *filter, const struct call *calls,
                       uint32_t *verdicts)
{
    pid_t child = fork();
    int status = -1;

    if (child == 0) {
        struct error error;

        if (filter_set_no_new_privs(&error) || filter_load(filter, &error)) {
            _exit(1);
        }
        for (size_t i = 0; i < CALLS; i++) {
            const uint64_t *values = calls[i].arguments;

            verdicts[i] =
                syscall(calls[i].number, values[0], values[1], values[2]) < 0
                    ? ACTION_ERRNO(errno)
                    : SECCOMP_RET_ALLOW;
        }
        syscall(SYS_exit, 0L);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void for_random_filters(bool every_abi,
                               void (*compare)(const struct policy *policy,
                                               const struct filter *filter))
{
    size_t compiled = 0;

    for (size_t round = 0; round < PROFILES; round++) {
        AUTO_PROFILE profile = {0};
        AUTO_POLICY policy = {0};
        AUTO_FILTER filter = {0};

        make_profile(&profile, every_abi);
        if (compile(&profile, &policy, &filter)) {
            compiled++;
            compare(&policy, &filter);
        }
    }
    assert_in_range(compiled, PROFILES * 2 / 3, PROFILES);
}

static void compare_with_kernel(const struct policy *policy,
                                const struct filter *filter)
{
    const size_t size = CALLS * sizeof(uint32_t);
    uint32_t *verdicts = mmap(NULL, size, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct call calls[CALLS];

    for (size_t i = 0; i < CALLS; i++) {
        calls[i] = random_call(ABI_NATIVE, random_syscall());
    }
    ask_kernel(filter, calls, verdicts);
    for (size_t i = 0; i < CALLS; i++) {
        assert_int_equal(verdicts[i], policy_verdict(policy, &calls[i]));
    }
    munmap(verdicts, size);
}

static void compare_with_program(const struct policy *policy,
                                 const struct filter *filter)
{
    for (size_t i = 0; i < CALLS; i++) {
        struct call call =
            random_call(random_below(ABI_COUNT), random_syscall());
        uint32_t given = 0;

        assert_int_equal(filter_evaluate(filter, &call, &given), 0);
        assert_int_equal(given, policy_verdict(policy, &call));
    }
}

static void kernel_gives_the_profiles_verdicts(void **state)
{
    (void)state;
    for_random_filters(false, compare_with_kernel);
}

static void program_gives_them_for_every_abi(void **state)
{
    (void)state;
    for_random_filters(true, compare_with_program);
}

static void reread(struct profile *profile, struct profile *copy)
{
    AUTO_JSON *document = NULL;
    AUTO_STRBUF json = {0};
    struct error error;

    profile_sort(profile);
    profile_write(profile, &json);
    assert_ok(json_parse(&json, "copy", &document, &error));
    assert_ok(profile_read(document, "copy", NULL, copy, &error));
}

static void flattening_and_writing_keep_the_meaning(void **state)
{
    size_t compared = 0;

    (void)state;
    for (size_t round = 0; round < PROFILES; round++) {
        AUTO_PROFILE profile = {0};
        AUTO_PROFILE flat = {0};
        AUTO_PROFILE copy = {0};
        AUTO_POLICY before = {0};
        AUTO_POLICY after = {0};
        struct error error;

        make_profile(&profile, false);
        if (policy_build(&profile, ENFORCER_SNUG, &before, &error) < 0 ||
            profile_flatten(&profile, &flat, &error) < 0 ||
            flat.rules.count > 200) {
            continue;
        }
        compared++;
        reread(&flat, &copy);
        assert_ok(policy_build(&copy, ENFORCER_SNUG, &after, &error));
        for (size_t i = 0; i < CALLS; i++) {
            struct call call = random_call(ABI_NATIVE, random_syscall());

            assert_int_equal(policy_verdict(&after, &call),
                             policy_verdict(&before, &call));
        }
    }
    assert_in_range(compared, PROFILES / 2, PROFILES);
}

static void a_spoiled_program_is_refused(void **state)
{
    const struct pattern pattern = parsed("socket(AF_INET6)");
    AUTO_PROFILE profile = {.machine = ABI_NATIVE,
                            .abis = ABI_BIT(ABI_NATIVE),
                            .default_action = SECCOMP_RET_KILL_PROCESS};
    AUTO_POLICY policy = {0};
    AUTO_FILTER filter = {0};
    struct error error;

    (void)state;
    profile_add(&profile, &pattern, SECCOMP_RET_ALLOW, ORIGIN_USER, NULL);
    assert_true(compile(&profile, &policy, &filter));
    array_each(step, &filter.code) {
        if (step->k == pattern.conditions[0].value &&
            step->code == (BPF_JMP | BPF_JEQ)) {
            step->code = BPF_JMP | BPF_JGE;
        }
    }
    assert_int_equal(filter_verify(&filter, &policy, &error), -EINVAL);
    assert_non_null(strstr(error.message, "socket("));
}

/* The two differ only for calls with one bit set that the rule's value lacks.
 */
static void a_program_that_tests_a_bit_more_or_less_is_refused(void **state)
{
    (void)state;
    for (unsigned bit = 1; bit < 64; bit++) {
        struct pattern pattern = {.syscall = syscall_by_name("getppid")};
        struct {
            struct profile profile;
            struct policy policy;
            struct filter filter;
        } sides[2] = {0};
        struct error error;

        for (uint64_t i = 0; i < COUNT_OF(sides); i++) {
            sides[i].profile =
                (struct profile){.machine = ABI_NATIVE,
                                 .abis = ABI_BIT(ABI_NATIVE),
                                 .default_action = SECCOMP_RET_KILL_PROCESS};
            pattern.conditions[2] =
                (struct condition){COMPARE_BITS, 1 | i << bit, 1};
            profile_add(&sides[i].profile, &pattern, SECCOMP_RET_ALLOW,
                        ORIGIN_USER, NULL);
            assert_true(
                compile(&sides[i].profile, &sides[i].policy, &sides[i].filter));
        }
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            assert_int_equal(
                filter_verify(&sides[i].filter, &sides[!i].policy, &error),
                -EINVAL);
        }
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            filter_done(&sides[i].filter);
            policy_done(&sides[i].policy);
            profile_done(&sides[i].profile);
        }
    }
}

static void only_the_whole_key_opens_a_call(void **state)
{
    const uint64_t key[2] = {0x0123456789abcdef, 0xfedcba9876543210};
    const uint32_t numbers[] = {SYS_execve, SYS_exit_group};
    struct call call = {ABI_NATIVE, SYS_execve, {0, 0, 0, 0, key[0], key[1]}};
    AUTO_FILTER filter = {0};
    uint32_t action = 0;

    (void)state;
    filter_emit(&filter, BPF_RET, SECCOMP_RET_KILL_PROCESS);
    filter_add_key(&filter, numbers, COUNT_OF(numbers), key);
    filter_evaluate(&filter, &call, &action);
    assert_int_equal(action, SECCOMP_RET_ALLOW);
    for (unsigned spoil = 0; spoil < 130; spoil++) {
        struct call other = call;

        if (spoil < 128) {
            other.arguments[4 + spoil / 64] ^= 1ULL << spoil % 64;
        }
        other.number = spoil == 128 ? SYS_socket : other.number;
        other.abi = spoil == 129 ? ABI_I386 : other.abi;
        filter_evaluate(&filter, &other, &action);
        assert_int_equal(action, SECCOMP_RET_KILL_PROCESS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernel_gives_the_profiles_verdicts),
        cmocka_unit_test(program_gives_them_for_every_abi),
        cmocka_unit_test(flattening_and_writing_keep_the_meaning),
        cmocka_unit_test(a_spoiled_program_is_refused),
        cmocka_unit_test(a_program_that_tests_a_bit_more_or_less_is_refused),
        cmocka_unit_test(only_the_whole_key_opens_a_call),
    };

    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
