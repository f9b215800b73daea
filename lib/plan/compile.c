#include "lib/plan/compile.h"

#include "lib/syscall/describe.h"

/* The numbers from this one up to the next range's. */
struct range {
    uint32_t low;
    struct clause_span clauses; /* if there are any, it holds one number */
    uint32_t action;
};

typedef ARRAY(struct range) range_list;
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

static void list_ranges(const struct policy *policy, enum abi abi,
                        range_list *ranges)
{
    AUTO_ARRAY number_list edges = {0};

    list_edges(policy, abi, &edges);
    array_each(edge, &edges) {
        const struct range *last =
            ranges->count ? &ranges->items[ranges->count - 1] : NULL;

        if (last && edge[-1] == *edge) {
            continue;
        }
        struct range range = {*edge, policy_clauses(policy, abi, *edge),
                              policy_fallback(policy, abi, *edge)};

        if (range.clauses.count &&
            !pattern_is_conditional(&range.clauses.items->pattern)) {
            range =
                (struct range){*edge, .action = range.clauses.items->action};
        }
        if (!last || last->action != range.action || last->clauses.count ||
            range.clauses.count) {
            *array_push(ranges) = range;
        }
    }
}

/* A search on the number alone, so that the kernel can cache the verdict on
 * each call that is allowed by name. */
static void emit_search(const struct range *ranges, size_t count, bool compat,
                        struct filter *filter)
{
    AUTO_FILTER lower = {0};
    size_t half = count / 2;

    if (count == 0) {
        return;
    }
    if (count == 1) {
        filter_emit_clauses(filter, ranges->clauses, compat);
        filter_emit(filter, BPF_RET, ranges->action);
        return;
    }
    emit_search(ranges, half, compat, &lower);
    if (lower.code.count <= UINT8_MAX) {
        filter_emit_test(filter, BPF_JGE, ranges[half].low, lower.code.count,
                         0);
    } else {
        filter_emit_test(filter, BPF_JGE, ranges[half].low, 0, 1);
        filter_emit(filter, BPF_JMP | BPF_JA, (uint32_t)lower.code.count);
    }
    filter_append(filter, &lower);
    emit_search(ranges + half, count - half, compat, filter);
}

static void emit_section(const struct policy *policy, enum abi abi,
                         struct filter *filter)
{
    AUTO_ARRAY range_list ranges = {0};
    AUTO_FILTER rest = {0};
    bool shared = abis[abi].audit_arch == abis[ABI_X32].audit_arch;
    bool x32 = abi == ABI_X32;

    list_ranges(policy, abi, &ranges);
    emit_search(ranges.items, ranges.count, abis[abi].compat, &rest);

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
    filter_append(filter, &rest);
}

static void advise_on_size(const struct policy *policy, struct error *error)
{
    struct clause_span largest = {0};
    AUTO_STRBUF name = {0};

    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        array_each(clause, &policy->sections[abi].clauses) {
            struct clause_span span =
                policy_clauses(policy, abi, clause->number);

            largest = span.count > largest.count ? span : largest;
        }
    }
    if (largest.count) {
        describe_name(largest.items->pattern.syscall, largest.items->number,
                      &name);
        error_advise(error, "use fewer architectures or conditions; %s has %zu",
                     name.data, largest.count);
    }
}

int filter_compile(const struct policy *policy, struct filter *filter,
                   struct error *error)
{
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (policy->abis & ABI_BIT(abi)) {
            emit_section(policy, abi, filter);
        }
    }
    filter_emit(filter, BPF_RET, policy->foreign_action);
    if (filter->code.count > FILTER_LENGTH_LIMIT) {
        error_describe(error, 0,
                       "the filter is too large for the kernel: %zu "
                       "instructions, where %d fit",
                       filter->code.count, FILTER_LENGTH_LIMIT);
        advise_on_size(policy, error);
        return -E2BIG;
    }
    return filter_verify(filter, policy, error);
}
