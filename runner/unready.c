#include "runner/unready.h"

#include "lib/util/clock.h"
#include "process/timing.h"

enum {
    NOTICE_LIMIT = 16
};

void unready_start_clock(struct stages *stages, struct staged_process *process)
{
    if (!process->serving) {
        process->due_ms = clock_now_ms() + READY_NOTICE_MS;
        stages->due_ms = stages->due_ms ?: process->due_ms;
    }
}

static void tell(struct stages *stages, const struct task *task,
                 const struct staged_process *process, const char *what)
{
    if (stages->told.list.count < NOTICE_LIMIT &&
        strset_add(&stages->told, process->name)) {
        stages->remark("%s (pid %d) %s", process->name, task->process, what);
    }
}

/* A script's short helpers are never ready either, and are not worth a word. */
void unready_note_end(struct stages *stages, const struct task *task,
                      const struct staged_process *process)
{
    const struct job *job = stages->tree->job;

    if (!process->serving && job && !job_is_killing(job) &&
        (process->listened || task->process == job_root(job))) {
        tell(stages, task, process,
             stages->switched
                 ? "never became ready, and kept the start-up filter; other "
                   "processes did switch"
                 : "never became ready, so it kept the start-up filter");
    }
}

int64_t unready_check(struct stages *stages)
{
    const int64_t now = clock_now_ms();

    if (stages->due_ms && stages->due_ms <= now) {
        int64_t next = -1;

        array_each(task, &stages->tree->tasks) {
            struct staged_process *process = stages->part_of(*task)->process;

            if (!process || process->serving || !process->due_ms) {
                continue;
            }
            if (process->due_ms > now) {
                next = timeout_sooner(next, process->due_ms);
                continue;
            }
            process->due_ms = 0;
            tell(stages, *task, process,
                 "is not ready yet, and keeps the start-up filter until it is");
        }
        stages->due_ms = next < 0 ? 0 : next;
    }
    return stages->due_ms ? stages->due_ms - now : -1;
}
