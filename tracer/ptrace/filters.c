#include "tracer/ptrace/filters.h"

#include "lib/plan/compile.h"
#include "tracer/recorder.h"

#include <linux/prctl.h>
#include <linux/sched.h>
#include <sys/mman.h>

#define BOTH (WATCHER_TRACE | WATCHER_CHECK)

static const struct {
    const char *name;
    unsigned watchers;
    unsigned index;
    struct condition condition;
} watches[] = {
    /* A new filter could hide calls, and a child could escape the tracer. */
    {"seccomp", BOTH, 0, {0}},
    {"prctl", BOTH, 0, {COMPARE_BITS, UINT32_MAX, PR_SET_SECCOMP}},
    {"clone", BOTH, 0, {COMPARE_BITS, CLONE_UNTRACED, CLONE_UNTRACED}},
    {"clone3", BOTH, 0, {0}},
    /* A trace may refuse these, or warn of them. */
    {"openat2", WATCHER_TRACE, 0, {0}},
    {"io_uring_setup", WATCHER_TRACE, 0, {0}},
    {"ptrace", WATCHER_TRACE, 0, {0}},
#ifdef __x86_64__
    /* Made through the vsyscall page, these meet filters but not stepping. */
    {"gettimeofday", WATCHER_TRACE, 0, {0}},
    {"time", WATCHER_TRACE, 0, {0}},
    {"getcpu", WATCHER_TRACE, 0, {0}},
#endif
    /* A check must see each library, and where a suspect leads. */
    {"mmap", WATCHER_CHECK, 2, {COMPARE_BITS, PROT_EXEC, PROT_EXEC}},
    {"mmap2", WATCHER_CHECK, 2, {COMPARE_BITS, PROT_EXEC, PROT_EXEC}},
    {"connect", WATCHER_CHECK, 0, {0}},
};

void filters_list_watched(enum watcher watcher, pattern_list *watched)
{
    for (size_t i = 0; i < COUNT_OF(watches); i++) {
        if (watches[i].watchers & watcher) {
            struct pattern *pattern = array_push(watched);

            pattern->syscall = syscall_by_name(watches[i].name);
            pattern->conditions[watches[i].index] = watches[i].condition;
        }
    }
}

/* The patterns get one action, and every other call the other. */
static int compile(const pattern_list *patterns, uint32_t action,
                   unsigned abi_set, struct filter *filter, struct error *error)
{
    AUTO_PROFILE source = {.machine = ABI_NATIVE,
                           .abis = abi_set,
                           .default_action = action == SECCOMP_RET_ALLOW
                                                 ? PTRACE_STOP_ACTION
                                                 : SECCOMP_RET_ALLOW};
    AUTO_POLICY policy = {0};

    array_each(pattern, patterns) {
        profile_add(&source, pattern, action, ORIGIN_USER, NULL);
    }
    TRY(policy_build(&source, ENFORCER_SNUG, &policy, error));
    policy.foreign_action = PTRACE_STOP_ACTION;
    return filter_compile(&policy, filter, error);
}

int filters_compile_first(struct filter *filter, struct error *error)
{
    AUTO_ARRAY pattern_list watched = {0};

    filters_list_watched(WATCHER_TRACE, &watched);
    return compile(&watched, PTRACE_STOP_ACTION, ABI_BIT(ABI_COUNT) - 1, filter,
                   error);
}

/* Whether a filter can tell the pattern's calls from those of any other. */
static bool is_exact(const struct pattern *pattern)
{
    for (size_t i = 0; i < syscall_filtered_count(pattern->syscall); i++) {
        const struct argument *argument = &pattern->syscall->filtered[i];

        if (argument->kind == ARGUMENT_POINTED ||
            !condition_is_set(&pattern->conditions[argument->index])) {
            return false;
        }
    }
    return true;
}

/* The next such call may be the first to succeed, to map some library, or to
 * be something other than a probe of nscd. */
static bool has_more_to_tell(const struct sighting *sighting)
{
    const struct pattern *pattern = &sighting->key.pattern;
    const enum syscall_role role = syscall_role(pattern->syscall);

    return sighting->failure || sighting->key.nscd_probe ||
           (role == ROLE_MMAP && (pattern->conditions[2].value & PROT_EXEC)) ||
           (role == ROLE_SOCKET && pattern_admits(pattern, nscd_socket));
}

/* A threaded process counts as serving before any wait has made it ready. */
static bool tells_of_stage(const struct trace *trace,
                           const struct sighting *sighting, enum phase phase)
{
    const enum syscall_role role = syscall_role(sighting->key.pattern.syscall);

    if (phase != PHASE_SERVING) {
        return role == (phase == PHASE_EARLY ? ROLE_LISTEN : ROLE_WAIT);
    }
    return sighting->serving.count == 0 ||
           (role == ROLE_WAIT && !trace->workloads.items[0].life.ready);
}

/* Narrows the pattern to the calls that name no file or address, and cannot
 * bring an answer from DNS. Returns false if there are none. */
static bool leave_out_uses(struct pattern *pattern)
{
    if (syscall_role(pattern->syscall) >= ROLE_READ) {
        return false;
    }
    if (!syscall_has_operands(pattern->syscall)) {
        return true;
    }
    const struct operand *operand = pattern->syscall->operands;
    pattern->conditions[operand->index] =
        (struct condition){COMPARE_BITS, UINT64_MAX, 0};
    return operand->kind == OPERAND_ADDRESS;
}

int filters_compile_late(const struct trace *trace, bool access,
                         enum phase phase, struct filter *filter,
                         struct error *error)
{
    AUTO_ARRAY pattern_list known = {0};

    array_each(sighting, &trace->sightings) {
        struct pattern pattern = sighting->key.pattern;

        if (sighting->key.abi == ABI_NATIVE && is_exact(&pattern) &&
            !has_more_to_tell(sighting) &&
            !tells_of_stage(trace, sighting, phase) &&
            (!access || leave_out_uses(&pattern))) {
            *array_push(&known) = pattern;
        }
    }
    return compile(&known, SECCOMP_RET_ALLOW, ABI_BIT(ABI_NATIVE), filter,
                   error);
}
