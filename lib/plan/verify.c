#include "lib/plan/compile.h"
#include "lib/syscall/describe.h"

/* Keeps the check quick for a syscall with hundreds of rules. */
enum {
    NEIGHBOUR_LIMIT = 8
};

struct check {
    const struct filter *filter;
    const struct policy *policy;
    struct error *error;
};

static int probe(const struct check *check, const struct call *call)
{
    uint32_t wanted = policy_verdict(check->policy, call);
    uint32_t given = SECCOMP_RET_KILL_PROCESS;
    AUTO_STRBUF message = {0};

    if (filter_evaluate(check->filter, call, &given) == 0 && given == wanted) {
        return 0;
    }
    if (call->abi < ABI_COUNT) {
        describe_call(call, &message);
    } else {
        strbuf_add(&message, "a call of another architecture");
    }
    strbuf_add(&message, ": the filter says ");
    action_describe(given, &message);
    strbuf_add(&message, " where the profile says ");
    action_describe(wanted, &message);
    error_describe(check->error, 0, "the compiled filter is wrong for %s",
                   message.data);
    error_advise(check->error,
                 "this is a fault in snug; please report it with the profile");
    return -EINVAL;
}

static int probe_argument(const struct check *check, struct call call,
                          size_t index, struct clause_span neighbours)
{
    uint64_t *argument = &call.arguments[index];
    const uint64_t start = *argument;

    for (uint64_t bit = 1; bit; bit <<= 1) {
        *argument = start ^ bit;
        TRY(probe(check, &call));
    }
    array_each(clause, &neighbours) {
        for (int step = -1; step <= 1; step++) {
            *argument = clause->pattern.conditions[index].value + step;
            TRY(probe(check, &call));
        }
    }
    return 0;
}

static int probe_clause(const struct check *check, enum abi abi,
                        const struct clause *clause)
{
    struct clause_span span =
        policy_clauses(check->policy, abi, clause->number);
    struct call call = {.abi = abi, .number = clause->number};
    unsigned tested = 0;

    if (span.count > NEIGHBOUR_LIMIT) {
        size_t at = (size_t)(clause - span.items);

        span.items += at - at % NEIGHBOUR_LIMIT;
        span.count -= at - at % NEIGHBOUR_LIMIT;
        span.count =
            span.count < NEIGHBOUR_LIMIT ? span.count : NEIGHBOUR_LIMIT;
    }
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        call.arguments[i] = condition_example(&clause->pattern.conditions[i]);
        array_each(other, &span) {
            tested |= (unsigned)condition_is_set(&other->pattern.conditions[i])
                      << i;
        }
    }
    TRY(probe(check, &call));
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        if (tested & (1U << i)) {
            TRY(probe_argument(check, call, i, span));
        }
    }
    return 0;
}

static int probe_number(const struct check *check, enum abi abi,
                        uint32_t number)
{
    if (abi < ABI_COUNT) {
        abi = abi_of_call(abis[abi].audit_arch, number);
    }
    return probe(check, &(struct call){abi, number, {0}});
}

int filter_verify(const struct filter *filter, const struct policy *policy,
                  struct error *error)
{
    static const uint32_t far[] = {0,          9999,       0x3fffffff,
                                   0x40000000, 0x7fffffff, 0x80000000,
                                   0xc0000000, 0xfffffffe, 0xffffffff};
    const struct check check = {filter, policy, error};

    for (enum abi abi = 0; abi <= ABI_COUNT; abi++) {
        for (size_t i = 0; i < COUNT_OF(far); i++) {
            TRY(probe_number(&check, abi, far[i]));
        }
        if (!(policy->abis & ABI_BIT(abi))) {
            continue;
        }
        for (uint32_t number = 0; number <= SYSCALL_NUMBER_LIMIT; number++) {
            TRY(probe_number(&check, abi,
                             number | (abi == ABI_X32 ? X32_NUMBER_BIT : 0)));
        }
        array_each(clause, &policy->sections[abi].clauses) {
            TRY(probe_clause(&check, abi, clause));
        }
    }
    return 0;
}
