/* Decides which tasks are stepped, and when a process gets the late filter. */
#include "lib/util/clock.h"
#include "tracer/ptrace/call.h"

#include <string.h>

enum {
    /* At a slower pace stepping costs next to nothing, and an idle server has
     * yet to show the calls that will matter. */
    IDLE_MS_A_CALL = 5
};

/* What the processes of one program have shown lately. A short process is too
 * soon gone to be judged by its own calls. */
struct pace {
    const char *program;
    enum phase phase;
    uint32_t repeats; /* calls in a row that were not new */
    int64_t since_ms;
    bool settled;
};

static int compare_paces(const void *first, const void *second)
{
    const struct pace *a = first;
    const struct pace *b = second;

    return ORDER(a->phase, b->phase) ?: strcmp(a->program, b->program);
}

static struct pace *find_pace(struct sealer *sealer, const char *program,
                              enum phase phase)
{
    return lookup_add(&sealer->paces,
                      &(struct pace){.program = program, .phase = phase},
                      sizeof(struct pace), compare_paces);
}

static void forget_filters(struct sealer *sealer)
{
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        filter_done(&sealer->filters[phase]);
    }
}

static void restart(struct pace *pace)
{
    *pace = (struct pace){.program = pace->program, .phase = pace->phase};
}

void seal_note_call(struct ptracer *ptracer, struct traced_task *task,
                    bool is_new)
{
    const uint32_t wanted = ptracer->sealer.after;
    struct pace *pace = task->process->pace;

    if (is_new) {
        forget_filters(&ptracer->sealer);
    }
    if (!pace || (pace->settled && !is_new)) {
        return;
    }
    if (is_new) {
        restart(pace);
        return;
    }
    if (pace->repeats++ == 0) {
        pace->since_ms = clock_now_ms();
    }
    if (pace->repeats == wanted) {
        pace->settled =
            clock_now_ms() - pace->since_ms <= (int64_t)wanted * IDLE_MS_A_CALL;
        pace->repeats = 0;
    }
}

void seal_note_exec(struct ptracer *ptracer, struct traced_task *task)
{
    struct traced_process *process = task->process;
    struct pace *launcher = process->pace;

    if (!ptracer->sealer.after) {
        return;
    }
    process->pace = find_pace(&ptracer->sealer, task->program, process->phase);
    /* What a shell starts would be left with the shell's filter. */
    if (launcher && launcher != process->pace && !process->pace->settled) {
        restart(launcher);
    }
    if (process->sealing == SEALING_FAILED) {
        process->sealing = SEALING_NOT_BEGUN;
    }
    /* It may not have been recorded until now. */
    task->task.stepping |= !task->sealed;
}

bool seal_begin(struct ptracer *ptracer, struct traced_task *task,
                const struct call *call)
{
    const struct recorder *recorder = ptracer->recorder;
    struct traced_process *process = task->process;
    struct filter *filter = &ptracer->sealer.filters[process->phase];
    struct error ignored;

    /* A 64-bit program can enter by int 0x80, where our numbers are wrong. */
    if (process->sealing != SEALING_NOT_BEGUN || process->foreign_filter ||
        !process->pace || !process->pace->settled || call->abi != ABI_NATIVE) {
        return false;
    }
    if ((!filter->code.count &&
         filters_compile_late(recorder->trace, recorder->request->access,
                              process->phase, filter, &ignored) < 0) ||
        injection_start(&task->injection, task->task.id, call, filter) < 0) {
        filter_done(filter);
        process->sealing = SEALING_FAILED;
        return false;
    }
    process->sealing = SEALING_BEGUN;
    task->injected = process->phase;
    return true;
}

void seal_advance(const struct ptracer *ptracer, struct traced_task *task,
                  int64_t result)
{
    injection_advance(&task->injection, task->task.id, result);
    if (task->injection.step != INJECTION_IDLE) {
        return;
    }
    if (task->injection.loaded) {
        task->process->sealing = task->injected == task->process->phase
                                     ? SEALING_DONE
                                     : SEALING_NOT_BEGUN;
        ptracer->recorder->workload->calls_lower_bound = true;
    } else {
        task->process->sealing = SEALING_FAILED;
        recorder_say_once(ptracer->recorder,
                          "%s cannot be sealed, so it stops twice for each "
                          "call; if it is slow, use --seal-after never",
                          task->program);
    }
}

static bool needs_steps(const struct ptracer *ptracer, struct traced_task *task)
{
    /* Another filter's refusal outranks any stop that snug's ask for. */
    if (task->process->foreign_filter) {
        return true;
    }
    /* The call that follows a deferred socket says what that was for. */
    return ptracer->sealer.after && task->recording &&
           (!task->sealed || task->deferred);
}

void seal_choose_steps(const struct ptracer *ptracer, struct traced_task *task)
{
    task->task.stepping = needs_steps(ptracer, task);
}

void seal_step_process(const struct ptracer *ptracer,
                       const struct traced_process *process,
                       const struct traced_task *stopped)
{
    array_each(entry, &ptracer->tree.tasks) {
        struct traced_task *other = (struct traced_task *)*entry;

        if (other->process == process && !other->task.stepping) {
            other->task.stepping = true;
            if (other != stopped) {
                tree_interrupt(&other->task);
            }
        }
    }
}

void seal_follow_stage(struct ptracer *ptracer, struct traced_task *task,
                       const struct traced_task *stopped)
{
    struct traced_process *process = task->process;
    const enum phase phase = !task->readiness.listened ? PHASE_EARLY
                             : task->readiness.serving ? PHASE_SERVING
                                                       : PHASE_STARTING;

    if (phase <= process->phase) {
        return;
    }
    process->phase = phase;
    if (process->pace) {
        process->pace =
            find_pace(&ptracer->sealer, process->pace->program, phase);
    }
    if (process->sealing != SEALING_DONE) {
        return;
    }
    /* The next filter is stacked on the last, and so only adds stops. */
    process->sealing = SEALING_NOT_BEGUN;
    array_each(entry, &ptracer->tree.tasks) {
        struct traced_task *other = (struct traced_task *)*entry;

        other->sealed &= other->process != process;
    }
    seal_step_process(ptracer, process, stopped);
}

void seal_adopt(struct ptracer *ptracer, struct traced_task *task,
                const struct traced_task *parent)
{
    const bool known = parent && !task->task.adopted;

    if (parent && parent->task.process == task->task.process) {
        task->process = parent->process;
    } else {
        task->process = memory_zeroed(1, sizeof *task->process);
        task->process->foreign_filter =
            known ? parent->process->foreign_filter : ptracer->foreign_filter;
        task->process->pace = parent ? parent->process->pace : NULL;
        task->process->phase = parent ? parent->process->phase : PHASE_EARLY;
    }
    task->process->tasks++;
    /* The parent's process may have been sealed since the fork, so only the
     * parent's own word counts. */
    if (known && parent->sealed) {
        task->sealed = true;
        task->process->sealing = SEALING_DONE;
    }
    seal_choose_steps(ptracer, task);
}

void seal_forget(const struct ptracer *ptracer, struct traced_task *task)
{
    struct traced_process *process = TAKE(task->process, NULL);

    if (task->injection.step != INJECTION_IDLE) {
        /* The filter may have come into force all the same. */
        ptracer->recorder->workload->calls_lower_bound = true;
        process->sealing = SEALING_FAILED;
        injection_done(&task->injection);
    }
    if (process && --process->tasks == 0) {
        free(process);
    }
}

void sealer_done(struct sealer *sealer)
{
    forget_filters(sealer);
    lookup_done(&sealer->paces, free);
}
