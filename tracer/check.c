#include "tracer/check.h"

#include "core/filter/compile.h"
#include "core/process/proc.h"
#include "core/process/unwind.h"
#include "tracer/access.h"

#include <linux/sched.h>
#include <sys/prctl.h>

enum {
    STACK_LIMIT = 256
};

static void make_lenient(struct check *check)
{
    struct policy *lenient = &check->lenient;

    *lenient = *check->policy;
    lenient->foreign_action = check->stop;
    if (lenient->default_action != SECCOMP_RET_ALLOW) {
        lenient->default_action = check->stop;
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        struct section *section = &lenient->sections[abi];

        *section = (struct section){.enosys_above = section->enosys_above};
        array_each(clause, &check->policy->sections[abi].clauses) {
            struct clause *copy = array_push(&section->clauses);

            *copy = *clause;
            copy->action =
                action_is_fatal(clause->action) ? check->stop : clause->action;
        }
    }
}

/* The tracer must see a new filter, or a child that would escape it, even when
 * the profile allows them. A needless stop costs only time. */
static void emit_watches(const struct check *check, enum abi abi,
                         struct filter *filter)
{
    static const struct {
        const char *name;
        uint16_t test; /* of the first argument; zero for none */
        uint32_t value;
    } watches[] = {
        {"seccomp", 0, 0},
        {"clone3", 0, 0},
        {"prctl", BPF_JEQ, PR_SET_SECCOMP},
        {"clone", BPF_JSET, CLONE_UNTRACED},
    };

    for (size_t i = 0; i < COUNT_OF(watches); i++) {
        uint32_t number = syscall_number(syscall_by_name(watches[i].name), abi);
        struct clause_span span = policy_clauses(&check->lenient, abi, number);

        if (span.count && !pattern_is_conditional(&span.items->pattern) &&
            action_is_errno(span.items->action)) {
            continue;
        }
        filter_emit_load(filter, offsetof(struct seccomp_data, nr));
        filter_emit_test(filter, BPF_JEQ, number, 0, watches[i].test ? 3 : 1);
        if (watches[i].test) {
            filter_emit_load(filter, offsetof(struct seccomp_data, args));
            filter_emit_test(filter, watches[i].test, watches[i].value, 0, 1);
        }
        filter_emit(filter, BPF_RET, check->stop);
    }
    filter_emit_load(filter, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; check->access && i < syscall_count; i++) {
        if (access_steps(&syscalls[i])) {
            filter_emit_test(filter, BPF_JEQ, syscall_number(&syscalls[i], abi),
                             0, 1);
            filter_emit(filter, BPF_RET, check->stop);
        }
    }
}

int check_compile(struct check *check, bool selective, struct filter *filter,
                  struct error *error)
{
    AUTO_FILTER body = {0};

    make_lenient(check);
    TRY(filter_compile(&check->lenient, &body, error));
    array_each(step, &body.code) {
        if (selective && step->code == BPF_RET && action_is_errno(step->k)) {
            step->k = check->stop;
        }
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (check->lenient.abis & ABI_BIT(abi)) {
            emit_watches(check, abi, filter);
        }
    }
    filter_append(filter, &body);
    return 0;
}

static bool is_listed(const violation_list *violations, const struct call *call)
{
    struct pattern pattern = pattern_of_call(call);

    array_each(violation, violations) {
        if (violation->call.abi == call->abi &&
            violation->call.number == call->number) {
            struct pattern other = pattern_of_call(&violation->call);

            if (pattern_compare(&pattern, &other) == 0) {
                return true;
            }
        }
    }
    return false;
}

uint32_t check_judge(struct check *check, const struct task *task,
                     const struct call *call)
{
    uint32_t verdict = policy_verdict(&check->lenient, call);

    if (verdict == check->stop && check->violations->count < VIOLATION_LIMIT &&
        !is_listed(check->violations, call)) {
        *array_push(check->violations) =
            (struct violation){.known = true,
                               .call = *call,
                               .process = task->process,
                               .thread = task->id,
                               .name = proc_name(task->process),
                               .program = proc_link(task->id, "exe")};
        if (check->album.snapshots.count < STACK_LIMIT) {
            snapshot_capture(&check->album, task->id,
                             array_push(&check->album.snapshots));
        }
    }
    return verdict;
}

void check_finish(struct check *check)
{
    AUTO_FREE frame_list *stacks =
        memory_zeroed(check->violations->count + 1, sizeof *stacks);

    unwind_album(&check->album, stacks);
    array_each(violation, check->violations) {
        violation->stack = stacks[violation - check->violations->items];
        violation_explain(violation, check->policy);
    }
}

void check_done(struct check *check)
{
    policy_done(&check->lenient);
    album_done(&check->album);
}
