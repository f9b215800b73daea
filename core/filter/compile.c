#include "core/filter/compile.h"

typedef ARRAY(uint32_t) number_list;

static int compare_numbers(const void *a, const void *b)
{
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Every number at which the verdict may differ from that of the one before. */
static void list_edges(const struct policy *policy, enum abi abi,
                       number_list *edges)
{
    const struct section *section = &policy->sections[abi];

    *array_push(edges) = 0;
    *array_push(edges) = section->enosys_above + 1;
    for (size_t i = 0; i < syscall_count; i++) {
        *array_push(edges) = syscall_number(&syscalls[i], abi);
        *array_push(edges) = syscall_number(&syscalls[i], abi) + 1;
    }
    array_each(clause, &section->clauses) {
        *array_push(edges) = clause->number;
        *array_push(edges) = clause->number + 1;
    }
    array_sort(edges, compare_numbers);
}

/* The default action stands for "ask the body". */
static uint32_t action_before_body(const struct policy *policy, enum abi abi,
                                   uint32_t number)
{
    if (policy_clauses(policy, abi, number).count &&
        filter_body_holds(abi, number)) {
        return policy->default_action;
    }
    return policy_verdict(policy, &(struct call){abi, number, {0}});
}

static void emit_range(struct filter *filter, uint32_t low, uint32_t high,
                       uint32_t action)
{
    filter_emit_test(filter, BPF_JGE, low, 0, 2);
    filter_emit_test(filter, BPF_JGT, high, 1, 0);
    filter_emit(filter, BPF_RET, action);
}

/* Settles the numbers that libseccomp has no way to say. */
static void emit_ranges(const struct policy *policy, enum abi abi,
                        struct filter *filter)
{
    AUTO_ARRAY number_list edges = {0};
    uint32_t action = policy->default_action;
    uint32_t low = 0;

    list_edges(policy, abi, &edges);
    array_each(edge, &edges) {
        uint32_t next = action_before_body(policy, abi, *edge);

        if (next == action) {
            continue;
        }
        if (action != policy->default_action) {
            emit_range(filter, low, *edge - 1, action);
        }
        action = next;
        low = *edge;
    }
    if (action != policy->default_action) {
        emit_range(filter, low, UINT32_MAX, action);
    }
}

static int emit_section(const struct policy *policy, enum abi abi,
                        struct filter *filter, struct error *error)
{
    AUTO_FILTER rest = {0};
    bool shared = abis[abi].audit_arch == abis[ABI_X32].audit_arch;
    bool x32 = abi == ABI_X32;

    emit_ranges(policy, abi, &rest);
    if (x32) {
        filter_emit(&rest, BPF_ALU | BPF_AND, ~X32_NUMBER_BIT);
    }
    TRY(filter_compile_body(policy, abi, &rest, error));

    filter_emit_load(filter, offsetof(struct seccomp_data, arch));
    filter_emit_test(filter, BPF_JEQ, abis[abi].audit_arch, 0, shared ? 3 : 2);
    filter_emit_load(filter, offsetof(struct seccomp_data, nr));
    if (shared) {
        filter_emit_test(filter, BPF_JGE, X32_NUMBER_BIT, 0, x32 ? 1 : 2);
        filter_emit_test(filter, BPF_JGE, 2 * X32_NUMBER_BIT, !x32, x32);
    } else {
        filter_emit(filter, BPF_JMP | BPF_JA, 1);
    }
    filter_emit(filter, BPF_JMP | BPF_JA, (uint32_t)rest.code.count);
    filter_append(filter, &rest, 0);
    return 0;
}

int filter_compile(const struct policy *policy, struct filter *filter,
                   struct error *error)
{
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (policy->abis & ABI_BIT(abi)) {
            TRY(emit_section(policy, abi, filter, error));
        }
    }
    filter_emit(filter, BPF_RET, policy->foreign_action);
    if (filter->code.count > FILTER_LENGTH_LIMIT) {
        error_describe(error, 0,
                       "the filter is too large for the kernel: %zu "
                       "instructions, where %d fit",
                       filter->code.count, FILTER_LENGTH_LIMIT);
        error_advise(error, "use fewer conditions, or fewer architectures");
        return -E2BIG;
    }
    return filter_verify(filter, policy, error);
}
