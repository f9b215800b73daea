/* Every ABI goes to libseccomp by number, as if it were the native one. By
 * name, calls newer than the library would be lost. */
#include "core/base/file.h"
#include "core/filter/compile.h"
#include "core/syscall/describe.h"
#include "core/syscall/region.h"

#include <fcntl.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Beyond this, libseccomp takes seconds and its program cannot fit. */
    CONDITION_BUDGET = 8192,
    HEADER_LIMIT = 12,
};

struct builder {
    scmp_filter_ctx context;
    enum abi abi;
    uint32_t default_action;
    size_t conditions;
    size_t rules;
};

static void builder_done(struct builder *builder)
{
    seccomp_release(builder->context);
}

static uint32_t body_number(enum abi abi, uint32_t number)
{
    return abi == ABI_X32 ? number ^ X32_NUMBER_BIT : number;
}

bool filter_body_holds(enum abi abi, uint32_t number)
{
    return body_number(abi, number) < X32_NUMBER_BIT;
}

static int add_rule(struct builder *builder, const struct clause *clause,
                    const struct pattern *pattern)
{
    static const enum scmp_compare operators[] = {
        [COMPARE_BITS] = SCMP_CMP_EQ, [COMPARE_NE] = SCMP_CMP_NE,
        [COMPARE_LT] = SCMP_CMP_LT,   [COMPARE_LE] = SCMP_CMP_LE,
        [COMPARE_GE] = SCMP_CMP_GE,   [COMPARE_GT] = SCMP_CMP_GT,
    };
    struct scmp_arg_cmp tests[SYSCALL_ARGUMENTS];
    unsigned count = 0;

    for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
        const struct condition *condition = &pattern->conditions[i];

        if (!condition_is_set(condition)) {
            continue;
        }
        tests[count++] =
            condition_is_masked(condition)
                ? (struct scmp_arg_cmp){i, SCMP_CMP_MASKED_EQ, condition->mask,
                                        condition->value}
                : (struct scmp_arg_cmp){i, operators[condition->comparison],
                                        condition->value, 0};
    }
    if (clause->action == builder->default_action) {
        return 0;
    }
    builder->rules++;
    builder->conditions += count;
    if (builder->conditions > CONDITION_BUDGET) {
        return -E2BIG;
    }
    return seccomp_rule_add_array(
        builder->context, clause->action,
        (int)body_number(builder->abi, clause->number), count, tests);
}

/* libseccomp miscompiles, or hangs on, most mixes of NE, LT and GT. It gets a
 * single rule right, and rules of one action on one argument's low half. */
static bool is_safe_as_written(struct clause_span span, enum abi abi)
{
    unsigned arguments = 0;
    bool simple = true;

    array_each(clause, &span) {
        simple &= clause->action == span.items[0].action;
        for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
            const struct condition *condition = &clause->pattern.conditions[i];

            arguments |= (unsigned)condition_is_set(condition) << i;
            simple &= condition->value <= UINT32_MAX &&
                      condition->comparison != COMPARE_NE &&
                      (!condition_is_set(condition) ||
                       !condition_is_masked(condition));
        }
    }
    return !abis[abi].narrow &&
           (span.count == 1 || (simple && (arguments & (arguments - 1)) == 0));
}

/* Adds one clause as masks alone, less the calls that outrank it. */
static int add_rewritten(struct builder *builder, const struct clause *first,
                         const struct clause *clause)
{
    AUTO_ARRAY pattern_list region = {0};

    TRY(region_expand(&clause->pattern,
                      abis[builder->abi].narrow ? UINT32_MAX : UINT64_MAX,
                      &region));
    for (const struct clause *other = first; other < clause; other++) {
        if (other->action != clause->action) {
            TRY(region_subtract(&region, &other->pattern,
                                abis[builder->abi].narrow ? UINT32_MAX
                                                          : UINT64_MAX));
        }
    }
    array_each(pattern, &region) {
        TRY(add_rule(builder, clause, pattern));
    }
    return 0;
}

static int add_syscall(struct builder *builder, struct clause_span span)
{
    bool as_written = is_safe_as_written(span, builder->abi);

    array_each(clause, &span) {
        TRY(as_written ? add_rule(builder, clause, &clause->pattern)
                       : add_rewritten(builder, span.items, clause));
    }
    return 0;
}

static int add_section(struct builder *builder, const struct policy *policy,
                       struct error *error)
{
    const struct section *section = &policy->sections[builder->abi];

    for (size_t i = 0; i < section->clauses.count;) {
        const struct clause *clause = &section->clauses.items[i];
        struct clause_span span =
            policy_clauses(policy, builder->abi, clause->number);
        int result = filter_body_holds(builder->abi, clause->number)
                         ? add_syscall(builder, span)
                         : 0;

        if (result < 0) {
            AUTO_TEXT name = {0};

            describe_name(clause->pattern.syscall, clause->number, &name);
            error_describe(error, result == -E2BIG ? 0 : -result,
                           result == -E2BIG
                               ? "the rules for %s make the filter too large "
                                 "for the kernel"
                               : "libseccomp cannot compile the rules for %s",
                           name.data);
            error_advise(error, "give it fewer or simpler conditions");
            return result;
        }
        i += span.count;
    }
    return 0;
}

static int export_program(scmp_filter_ctx context, struct filter *program,
                          struct error *error)
{
    AUTO_TEXT bytes = {0};
    int ends[2];

    /* Unlike a file, a pipe is free of the caller's limit on file size. A
     * program that overfills it is cut short, and then fails the checks. */
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0) {
        return error_system(error, "cannot make a pipe");
    }
    AUTO_CLOSE int reader = ends[0];
    int result = seccomp_export_bpf(context, ends[1]);
    close(ends[1]);
    if (result < 0) {
        error_describe(error, 0,
                       "libseccomp cannot compile the filter, which may be too "
                       "large for the kernel");
        error_advise(error, "use fewer conditions");
        return result;
    }
    TRY(file_read_descriptor(reader, "the compiled filter", &bytes, error));
    program->code.count = bytes.length / sizeof *program->code.items;
    program->code.items = memory_zeroed(bytes.length + 1, 1);
    memcpy(program->code.items, text_string(&bytes), bytes.length);
    return 0;
}

int filter_compile_body(const struct policy *policy, enum abi abi,
                        struct filter *body, struct error *error)
{
    CLEANUP(builder_done)
    struct builder builder = {.abi = abi,
                              .default_action = policy->default_action};
    AUTO_FILTER program = {0};

    /* Stating the level spares the library a probe of the kernel, which a
     * machine that only generates profiles may forbid. */
    seccomp_api_set(3);
    builder.context = seccomp_init(policy->default_action);
    if (!builder.context ||
        seccomp_attr_set(builder.context, SCMP_FLTATR_CTL_OPTIMIZE, 2) < 0 ||
        seccomp_attr_set(builder.context, SCMP_FLTATR_ACT_BADARCH,
                         policy->default_action) < 0) {
        return error_set(error, EINVAL, "libseccomp cannot start a filter");
    }
    TRY(add_section(&builder, policy, error));
    if (builder.rules == 0) {
        filter_emit(body, BPF_RET, policy->default_action);
        return 0;
    }
    TRY(export_program(builder.context, &program, error));
    /* What precedes the last load of the number is the library's test of the
     * ABI. */
    for (size_t i = HEADER_LIMIT; i-- > 0;) {
        const struct sock_filter *step =
            i < program.code.count ? &program.code.items[i] : NULL;

        if (step && step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k == 0) {
            filter_append(body, &program, i + 1);
            return 0;
        }
    }
    return error_set(error, EINVAL, "libseccomp made a filter with no rules");
}
