#include "runner/stages.h"

#include "process/proc.h"
#include "process/registers.h"
#include "runner/unready.h"

#include <string.h>

enum {
    /* Servers make a few thousand calls before they are ready. A process that
     * has stopped this often gets the trap, and is stepped no more. */
    STOP_LIMIT = 200000,
};

static const char own_filter[] = "a filter of its own is in the way";

/* Zero before Linux 5.9. */
static uint64_t count_filters(const struct task *task)
{
    return proc_status(task->id, "Seccomp_filters", 10, 0);
}

/* For a fork or an exec that raced the switch. A wrong "no"
 * ends the tree when the serving filter meets the second attempt. */
static bool has_switched(const struct task *task,
                         const struct staged_process *from)
{
    return (from->serving || from->errand == ERRAND_SWITCH) &&
           count_filters(task) > from->filters;
}

/* Another filter can make the call give zero and do nothing. */
static bool has_loaded(const struct task *task,
                       const struct staged_process *process, int64_t result)
{
    return result == 0 &&
           (!process->filters || count_filters(task) != process->filters);
}

static void choose_steps(const struct stages *stages, struct task *task)
{
    struct staged_task *part = stages->part_of(task);
    const struct staged_process *process = part->process;

    task->stepping = part->errand || part->listening ||
                     (!process->serving && !process->foreign &&
                      (process->fresh || !process->trapped));
    part->passes_filter_on = process->serving;
}

/* The filter may be in force before the thread that loads it has said so. */
void stages_refresh(const struct stages *stages, struct task *task)
{
    const struct staged_process *process = stages->part_of(task)->process;

    if (process) {
        task->stage = process->serving || process->errand == ERRAND_SWITCH
                          ? STAGE_SERVING
                          : STAGE_START_UP;
    }
}

static struct staged_process *
inherit(struct stages *stages, const struct task *task, struct task *parent)
{
    const struct staged_task *elder = stages->part_of(parent);
    const struct staged_process *from = elder->process;
    struct staged_process *process = memory_zeroed(1, sizeof *process);

    *process = (struct staged_process){
        .serving = (elder->passes_filter_on && !task->adopted) ||
                   has_switched(task, from),
        .fresh = from->fresh,
        .foreign = from->foreign,
        .image = from->image,
        .trapped = from->trapped && !parent->stepping && !task->adopted,
        .filters = from->filters,
        .name = string_copy(from->name)};
    unready_start_clock(stages, process);
    return process;
}

void stages_adopt(struct stages *stages, struct task *task, struct task *parent)
{
    struct staged_task *part = stages->part_of(task);

    if (parent && stages->part_of(parent)->process) {
        part->process = parent->process == task->process
                            ? stages->part_of(parent)->process
                            : inherit(stages, task, parent);
        part->process->tasks++;
        choose_steps(stages, task);
    } else if (task->adopted) {
        /* Its parent was killed as it forked, so it starts over. */
        stages_note_exec(stages, task);
    }
}

void stages_note_exec(struct stages *stages, struct task *task)
{
    struct staged_task *part = stages->part_of(task);

    if (!part->process) {
        part->process = memory_zeroed(1, sizeof *part->process);
        part->process->tasks = 1;
    }
    struct staged_process *process = part->process;
    process->serving = process->serving || has_switched(task, process);
    process->errand = ERRAND_NONE;
    process->fresh = !process->serving;
    process->foreign = false;
    process->image = 0;
    free(process->name);
    process->name = proc_name(task->id);
    unready_start_clock(stages, process);
    choose_steps(stages, task);
}

void stages_forget(struct stages *stages, struct task *task)
{
    struct staged_process *process = TAKE(stages->part_of(task)->process, NULL);

    if (!process || --process->tasks > 0) {
        return;
    }
    unready_note_end(stages, task, process);
    free(process->name);
    free(process);
}

static int fail(const struct task *task, const char *why, struct error *error)
{
    AUTO_FREE char *name = proc_name(task->process);

    error_describe(error, 0,
                   "cannot give %s (pid %d) the serving filter, so the command "
                   "was killed: %s",
                   name, task->process, why);
    error_advise(error, "snug gen --no-stages makes a profile with one filter "
                        "for its whole life");
    return -EPERM;
}

int stages_explain_kill(const struct task *task, struct error *error)
{
    return fail(task, own_filter, error);
}

static enum errand choose_errand(const struct stages *stages,
                                 const struct staged_process *process,
                                 const struct call *call)
{
    if (process->serving || call->abi != ABI_NATIVE) {
        return ERRAND_NONE;
    }
    if (process->fresh) {
        return ERRAND_MAP;
    }
    if (stages->listened && call_stage_role(call) == ROLE_WAIT) {
        return ERRAND_SWITCH;
    }
    return process->stops >= STOP_LIMIT && process->image && !process->trapped
               ? ERRAND_TRAP
               : ERRAND_NONE;
}

static int enter(struct stages *stages, struct task *task,
                 const struct call *call, struct error *error)
{
    struct staged_task *part = stages->part_of(task);
    struct staged_process *process = part->process;
    const enum errand errand = choose_errand(stages, process, call);

    if (!errand) {
        return 0;
    }
    /* Otherwise this thread could take a request before the switch. */
    if (process->errand) {
        task->parked = true;
        part->parked_call = *call;
        return 0;
    }
    if (errand == ERRAND_SWITCH && !process->image) {
        return fail(task, "its memory is closed to snug", error);
    }
    const struct call first =
        errand == ERRAND_MAP
            ? stage_image_map(stages->image)
            : stage_image_load(stages->image, process->image,
                               errand == ERRAND_TRAP ? STAGE_FILTER_TRAP
                                                     : STAGE_FILTER_SERVING);
    process->filters = count_filters(task);
    const int begun = detour_begin(&part->detour, task->id, call, &first);
    if (begun < 0) {
        /* A task that was killed in this stop never makes the call. */
        return begun == -ESRCH ? 0 : fail(task, strerror(-begun), error);
    }
    process->errand = part->errand = errand;
    return 0;
}

static int resume_parked(struct stages *stages,
                         const struct staged_process *process,
                         struct error *error)
{
    array_each(entry, &stages->tree->tasks) {
        struct task *task = *entry;
        const struct staged_task *part = stages->part_of(task);

        if (task->parked && part->process == process && !process->errand) {
            TRY(enter(stages, task, &part->parked_call, error));
            choose_steps(stages, task);
            tree_resume(task);
        }
    }
    return 0;
}

static int finish_errand(struct stages *stages, struct task *task,
                         int64_t result, struct error *error)
{
    struct staged_task *part = stages->part_of(task);
    struct staged_process *process = part->process;
    const enum errand errand = TAKE(part->errand, ERRAND_NONE);

    detour_end(&part->detour, task->id);
    process->errand = ERRAND_NONE;
    if (errand == ERRAND_MAP) {
        const bool written =
            result > 0 &&
            stage_image_write(stages->image, task->id, (uint64_t)result) == 0;

        process->fresh = false;
        process->image = written ? (uint64_t)result : 0;
    } else if (errand == ERRAND_TRAP) {
        process->trapped = has_loaded(task, process, result);
        process->stops = 0;
    } else if (has_loaded(task, process, result)) {
        stages->switched = process->serving = true;
    } else {
        AUTO_FREE char *refused = string_format(
            "%s; a filter of its own, or its container's, may be in the way",
            strerror((int)-result));

        return fail(task, result < 0 ? refused : own_filter, error);
    }
    return resume_parked(stages, process, error);
}

int stages_serve(struct stages *stages, struct task *task,
                 const struct __ptrace_syscall_info *info, struct error *error)
{
    struct staged_task *part = stages->part_of(task);
    struct staged_process *process = part->process;
    const bool leaving = info->op == PTRACE_SYSCALL_INFO_EXIT;

    if (!process) {
        return 0;
    }
    process->stops++;
    /* On entering, the listen has yet to pass the filters, which another thread
     * could switch meanwhile. */
    if (leaving && TAKE(part->listening, false) && !part->errand) {
        stages->listened = process->listened = true;
    }
    if (part->errand && leaving) {
        TRY(finish_errand(stages, task, info->exit.rval, error));
    } else if (!part->errand && !leaving) {
        const struct call call = registers_entered_call(info);

        /* A 32-bit program can never be ready, so steps would be wasted. */
        process->foreign |= call.abi != ABI_NATIVE && process->fresh;
        part->listening =
            call_stage_role(&call) == ROLE_LISTEN && !process->serving;
        TRY(enter(stages, task, &call, error));
    }
    choose_steps(stages, task);
    return 0;
}

void stages_done(struct stages *stages)
{
    strset_done(&stages->told);
}
