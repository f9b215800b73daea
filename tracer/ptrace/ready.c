/* Follows each recorded task's stage, by the rule in lib/syscall/readiness.h.
 */
#include "tracer/ptrace/call.h"

static void note_listen(struct ptracer *ptracer,
                        const struct traced_task *listener)
{
    ptracer->recorder->workload->life.listened = true;
    array_each(entry, &ptracer->tree.tasks) {
        struct traced_task *task = (struct traced_task *)*entry;

        if (task->recording && task->tree == listener->tree) {
            task->readiness.listened = true;
            readiness_note_call(&task->readiness, ROLE_NONE);
            seal_follow_stage(ptracer, task, listener);
        }
    }
}

void ready_enter_call(struct ptracer *ptracer, struct traced_task *task,
                      const struct call *call)
{
    const enum syscall_role role = call_stage_role(call);

    if (role == ROLE_WAIT && task->readiness.listened) {
        ptracer->recorder->workload->life.ready = true;
        readiness_note_call(&task->readiness, role);
        seal_follow_stage(ptracer, task, task);
    }
    if (ptracer->check && ptracer->check->plan->serving) {
        task->task.stage = readiness_moment(&task->readiness) == MOMENT_SERVING
                               ? STAGE_SERVING
                               : STAGE_START_UP;
    }
}

void ready_pass_call(struct ptracer *ptracer, const struct traced_task *task,
                     const struct call *call)
{
    /* A check stops at a wait only if the profile has stages. */
    if (call_stage_role(call) == ROLE_LISTEN && !task->readiness.listened &&
        (!ptracer->check || ptracer->check->plan->serving)) {
        note_listen(ptracer, task);
    }
}

void ready_adopt(struct ptracer *ptracer, struct traced_task *task,
                 struct traced_task *parent)
{
    if (parent) {
        task->tree = parent->tree;
        readiness_note_birth(&parent->readiness, &task->readiness,
                             parent->task.process == task->task.process);
        seal_follow_stage(ptracer, parent, parent);
    } else {
        /* It may be any task's child, so the wider stage is the safe guess. */
        task->tree = ptracer->trees;
        task->readiness.listened = task->readiness.serving =
            ptracer->recorder->workload->life.listened;
    }
    seal_follow_stage(ptracer, task, task);
}

void ready_note_exec(struct ptracer *ptracer, struct traced_task *task)
{
    if (task->recording) {
        readiness_note_exec(&task->readiness);
    } else if (ptracer->recorder->request->command) {
        task->tree = ++ptracer->trees;
        task->readiness = (struct readiness){0};
    }
}

void ready_note_signal(struct tree *tree, struct task *task, int signal)
{
    if (((struct traced_task *)task)->readiness.listened) {
        life_note_signal(&((struct ptracer *)tree)->recorder->workload->life,
                         signal);
    }
}
