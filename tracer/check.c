#include "tracer/check.h"

#include "core/filter/compile.h"
#include "core/process/unwind.h"
#include "core/syscall/notation.h"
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
    lenient->foreign_action = PTRACE_STOP_ACTION;
    if (lenient->default_action != SECCOMP_RET_ALLOW) {
        lenient->default_action = PTRACE_STOP_ACTION;
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        struct section *section = &lenient->sections[abi];

        *section = (struct section){.enosys_above = section->enosys_above};
        array_each(clause, &check->policy->sections[abi].clauses) {
            struct clause *copy = array_push(&section->clauses);

            *copy = *clause;
            copy->action = action_is_fatal(clause->action) ? PTRACE_STOP_ACTION
                                                           : clause->action;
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
        filter_emit(filter, BPF_RET, PTRACE_STOP_ACTION);
    }
    filter_emit_load(filter, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; check->access && i < syscall_count; i++) {
        if (access_steps(&syscalls[i])) {
            filter_emit_test(filter, BPF_JEQ, syscall_number(&syscalls[i], abi),
                             0, 1);
            filter_emit(filter, BPF_RET, PTRACE_STOP_ACTION);
        }
    }
}

/* Stops at each call that has a refusal, and falls through for the rest. */
static int watch_refusals(const struct check *check, struct filter *filter,
                          struct error *error)
{
    TRY(filter_compile(&check->refusals->policy, filter, error));
    for (size_t i = 0; i < filter->code.count; i++) {
        struct sock_filter *step = &filter->code.items[i];

        if (step->code == BPF_RET && action_is_errno(step->k)) {
            step->k = PTRACE_STOP_ACTION;
        } else if (step->code == BPF_RET) {
            step->code = BPF_JMP | BPF_JA;
            step->k = (uint32_t)(filter->code.count - i - 1);
        }
    }
    return 0;
}

int check_compile(struct check *check, bool selective, struct filter *filter,
                  struct error *error)
{
    AUTO_FILTER body = {0};

    make_lenient(check);
    TRY(filter_compile(&check->lenient, &body, error));
    array_each(step, &body.code) {
        if (selective && step->code == BPF_RET && action_is_errno(step->k)) {
            step->k = PTRACE_STOP_ACTION;
        }
    }
    if (check->access) {
        TRY(watch_refusals(check, filter, error));
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (check->lenient.abis & ABI_BIT(abi)) {
            emit_watches(check, abi, filter);
        }
    }
    filter_append(filter, &body);
    /* The profile fits, but not with the watches. The tracer gives the same
     * verdicts, only more slowly. */
    if (filter->code.count > FILTER_LENGTH_LIMIT) {
        filter_done(filter);
        filter_emit(filter, BPF_RET, PTRACE_STOP_ACTION);
    }
    return 0;
}

struct distinct_call {
    enum abi abi;
    struct pattern pattern;
};

static int compare_calls(const void *a, const void *b)
{
    const struct distinct_call *first = a;
    const struct distinct_call *second = b;

    return ORDER(first->abi, second->abi)
               ?: pattern_compare(&first->pattern, &second->pattern);
}

static void note(struct check *check, const struct task *task,
                 const struct call *call)
{
    const struct distinct_call key = {call->abi, pattern_of_call(call)};

    if (check->violations->count == VIOLATION_LIMIT ||
        lookup_find(&check->listed, &key, compare_calls)) {
        return;
    }
    lookup_add(&check->listed, &key, sizeof key, compare_calls);
    struct violation *violation = array_push(check->violations);
    *violation = violation_capture(task->process, task->id, call);
    if (check->album.snapshots.count < STACK_LIMIT) {
        snapshot_capture(&check->album, task->id,
                         array_push(&check->album.snapshots));
    }
}

/* ENOSYS only makes a tool fall back. Any other refusal takes something away.
 */
static void note_refusal(const struct check *check, const struct call *call,
                         const struct rule *refusal)
{
    const struct pattern pattern = pattern_of_call(call);
    AUTO_TEXT words = {0};

    if (refusal->action != ACTION_ERRNO(ENOSYS) &&
        check->refused->list.count < VIOLATION_LIMIT) {
        notation_format(&pattern, &words);
        text_add(&words,
                 " failed, since under file and network rules snug run "
                 "refuses %s",
                 refusal->comment);
        word_set_add(check->refused, words.data);
    }
}

uint32_t check_judge(struct check *check, const struct task *task,
                     const struct call *call)
{
    uint32_t verdict = policy_verdict(&check->lenient, call);
    const struct rule *refusal =
        action_permits(verdict) ? refusals_find(check->refusals, call) : NULL;

    if (refusal) {
        note_refusal(check, call, refusal);
        return refusal->action;
    }
    if (verdict == PTRACE_STOP_ACTION) {
        note(check, task, call);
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
    lookup_done(&check->listed, free);
    album_done(&check->album);
}
