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

static int report_fault(const struct check *check, const struct call *call,
                        uint32_t given, uint32_t wanted)
{
    AUTO_STRBUF message = {0};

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

static int probe(const struct check *check, const struct call *call,
                 uint32_t wanted, struct filter_run *run)
{
    if (filter_run(check->filter, call, run) < 0) {
        return report_fault(check, call, SECCOMP_RET_KILL_PROCESS, wanted);
    }
    return run->action == wanted
               ? 0
               : report_fault(check, call, run->action, wanted);
}

/* A call that a clause admits, and what holds for any call of its number. */
struct example {
    struct call call;
    struct filter_run run;
    struct clause_span span;
    uint32_t fallback;
};

static int probe_value(const struct check *check, const struct example *example,
                       size_t index, uint64_t value)
{
    struct filter_run run = example->run;
    struct call call = example->call;

    call.arguments[index] = value;
    const struct clause *clause = clauses_match(example->span, &call);
    return probe(check, &call, clause ? clause->action : example->fallback,
                 &run);
}

static uint64_t bits_tested(struct clause_span span, size_t index)
{
    uint64_t bits = 0;

    array_each(clause, &span) {
        const struct condition *condition = &clause->pattern.conditions[index];

        bits |= condition->comparison == COMPARE_BITS ? condition->mask
                                                      : UINT64_MAX;
    }
    return bits;
}

/* A bit that the filter did not read, and that no clause tests, can change
 * neither answer. */
static int probe_bits(const struct check *check, const struct example *example,
                      size_t index)
{
    uint64_t bits = filter_run_bits(&example->run, index) |
                    bits_tested(example->span, index);

    for (; bits; bits &= bits - 1) {
        TRY(probe_value(check, example, index,
                        example->call.arguments[index] ^ (bits & -bits)));
    }
    return 0;
}

static int probe_edges(const struct check *check, const struct example *example,
                       size_t index, struct clause_span neighbours)
{
    array_each(clause, &neighbours) {
        for (int step = -1; step <= 1; step++) {
            TRY(probe_value(check, example, index,
                            clause->pattern.conditions[index].value + step));
        }
    }
    return 0;
}

static bool differs_only_at(const struct clause *clause,
                            const struct call *call, size_t index)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        if (i != index && condition_example(&clause->pattern.conditions[i]) !=
                              call->arguments[i]) {
            return false;
        }
    }
    return true;
}

static struct clause_span find_neighbours(struct clause_span span,
                                          const struct clause *clause)
{
    size_t at = (size_t)(clause - span.items);
    size_t first = at - at % NEIGHBOUR_LIMIT;
    size_t rest = span.count - first;

    return (struct clause_span){
        span.items + first, rest < NEIGHBOUR_LIMIT ? rest : NEIGHBOUR_LIMIT};
}

static int probe_clause(const struct check *check, enum abi abi,
                        const struct clause *clause)
{
    struct clause_span span =
        policy_clauses(check->policy, abi, clause->number);
    struct clause_span neighbours = find_neighbours(span, clause);
    struct example example = {
        .call = {.abi = abi, .number = clause->number},
        .span = span,
        .fallback = policy_fallback(check->policy, abi, clause->number)};

    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        example.call.arguments[i] =
            condition_example(&clause->pattern.conditions[i]);
    }
    TRY(probe(check, &example.call,
              policy_verdict(check->policy, &example.call), &example.run));
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        if (!bits_tested(neighbours, i)) {
            continue;
        }
        TRY(probe_bits(check, &example, i));
        /* Otherwise the clause before made the very same calls. */
        if (clause == neighbours.items ||
            !differs_only_at(clause - 1, &example.call, i)) {
            TRY(probe_edges(check, &example, i, neighbours));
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
    const struct call call = {abi, number, {0}};
    return probe(check, &call, policy_verdict(check->policy, &call),
                 &(struct filter_run){0});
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
