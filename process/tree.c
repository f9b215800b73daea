#include "process/tree.h"

#include "lib/util/bisect.h"
#include "lib/util/clock.h"
#include "process/registers.h"
#include "process/timing.h"

#include <poll.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSCALL_STOP = SIGTRAP | 0x80,
};

static size_t lower_bound(const struct tree *tree, pid_t id)
{
    return array_bisect(task, &tree->tasks, (*task)->id < id);
}

struct task *tree_find(const struct tree *tree, pid_t id)
{
    size_t at = lower_bound(tree, id);

    return at < tree->tasks.count && tree->tasks.items[at]->id == id
               ? tree->tasks.items[at]
               : NULL;
}

static struct task *add_task(struct tree *tree, pid_t id)
{
    size_t at = lower_bound(tree, id);
    struct task **last = array_push(&tree->tasks);
    struct task **slot = &tree->tasks.items[at];

    memmove(slot + 1, slot, (size_t)(last - slot) * sizeof(struct task *));
    *slot = memory_zeroed(1, tree->hooks->task_size);
    (*slot)->id = id;
    (*slot)->process = id;
    return *slot;
}

static void remove_task(struct tree *tree, struct task *task)
{
    size_t at = lower_bound(tree, task->id);
    struct task **slot = &tree->tasks.items[at];

    tree->held -= task->held_at != 0;
    memmove(slot, slot + 1, (--tree->tasks.count - at) * sizeof(struct task *));
    free(task);
}

static void call_hook(void (*hook)(struct tree *, struct task *),
                      struct tree *tree, struct task *task)
{
    if (hook) {
        hook(tree, task);
    }
}

void tree_interrupt(const struct task *task)
{
    task_ptrace(PTRACE_INTERRUPT, task->id, 0, 0);
}

static void resume(const struct task *task, int signal)
{
    const int request =
        task->stepping || task->leaving ? PTRACE_SYSCALL : PTRACE_CONT;

    /* This fails only if the task was killed, and then its exit follows. */
    task_ptrace(task->stop_signal ? PTRACE_LISTEN : request, task->id, 0,
                (uint64_t)signal);
}

void tree_resume(struct task *task)
{
    if (TAKE(task->parked, false)) {
        resume(task, 0);
    }
}

void tree_kill(struct tree *tree)
{
    if (tree->job && !job_is_killing(tree->job)) {
        job_kill(tree->job);
    }
}

static void handle_stop(struct tree *tree, struct task *task, int status);

/* Tells the client of a new task, and resumes the task if it was held. */
static void announce_task(struct tree *tree, struct task *task,
                          struct task *parent)
{
    /* tgkill finds the task only if it is a thread of the parent's process. */
    if (parent &&
        (tgkill(parent->process, task->id, 0) == 0 || errno == EPERM)) {
        task->process = parent->process;
    }
    if (tree->hooks->born) {
        tree->hooks->born(tree, task, parent);
    }
    if (task->held_at) {
        task->held_at = 0;
        tree->held--;
        handle_stop(tree, task, task->held_status);
    }
}

static void announce_orphan(struct tree *tree, struct task *task)
{
    pid_t process = (pid_t)proc_status(task->id, "Tgid", 10, task->id);
    pid_t parent = process != task->id ? process : proc_parent(task->id);

    task->adopted = true;
    announce_task(tree, task, tree_find(tree, parent));
}

static pid_t read_event_pid(const struct task *task)
{
    unsigned long message = 0;

    task_ptrace(PTRACE_GETEVENTMSG, task->id, 0, (uintptr_t)&message);
    return (pid_t)message;
}

static void handle_fork(struct tree *tree, struct task *parent)
{
    pid_t id = read_event_pid(parent);
    struct task *child = tree_find(tree, id);

    tree->newborn = id;
    if (parent->id == tree->reaper) {
        job_set_root(tree->job, id);
    }
    /* The child may have been killed and reaped already. */
    if (child ? child->held_at != 0 : proc_is_tracee(id)) {
        announce_task(tree, child ?: add_task(tree, id), parent);
    }
}

/* A thread that calls exec takes over the id of its process. */
static void handle_exec(struct tree *tree, struct task *task)
{
    struct task *former = tree_find(tree, read_event_pid(task));
    pid_t id = task->id;

    if (former && former != task) {
        call_hook(tree->hooks->forgotten, tree, task);
        memcpy(task, former, tree->hooks->task_size);
        task->id = id;
        remove_task(tree, former);
    }
    call_hook(tree->hooks->executed, tree, task);
}

static void handle_stop(struct tree *tree, struct task *task, int status)
{
    const struct tree_hooks *hooks = tree->hooks;
    int event = status >> 8;
    int signal = status & 0xff;
    int delivered = 0;

    task->stop_signal = 0;
    task->parked = false;
    if (event == PTRACE_EVENT_SECCOMP || signal == SYSCALL_STOP) {
        call_hook(hooks->called, tree, task);
    } else if (event == PTRACE_EVENT_EXEC) {
        handle_exec(tree, task);
    } else if (event == PTRACE_EVENT_EXIT) {
        call_hook(hooks->exiting, tree, task);
    } else if (event == PTRACE_EVENT_STOP) {
        task->stop_signal = signal == SIGTRAP ? 0 : signal;
    } else if (event) {
        handle_fork(tree, task);
    } else {
        job_note_delivery(tree->job, signal);
        delivered = signal;
        if (hooks->signalled) {
            hooks->signalled(tree, task, signal);
        }
    }
    if (job_is_killing(tree->job)) {
        kill(task->id, SIGKILL);
    }
    if (!task->parked) {
        resume(task, delivered);
    }
}

static void handle_exit(struct tree *tree, struct task *task,
                        const siginfo_t *status)
{
    siginfo_t reaped;

    if (tree->hooks->ended) {
        tree->hooks->ended(tree, task, status);
        waitid(P_PID, (id_t)task->id, &reaped, WEXITED | __WCLONE);
    }
    if (task->id == job_root(tree->job) && !job_root_exited(tree->job)) {
        job_note_exit(tree->job, status);
    }
    call_hook(tree->hooks->forgotten, tree, task);
    remove_task(tree, task);
}

/* __WCLONE selects the tracees, and leaves out any other child of snug's. */
pid_t tree_serve(struct tree *tree, pid_t which)
{
    int flags = WNOHANG | __WCLONE;
    bool peek = tree->hooks->ended;
    siginfo_t info = {0};

    if (waitid(which ? P_PID : P_ALL, (id_t)which, &info,
               flags | WEXITED | WSTOPPED | (peek ? WNOWAIT : 0)) < 0) {
        return -errno;
    }
    pid_t id = info.si_pid;
    if (!id) {
        return 0;
    }
    struct task *known = tree_find(tree, id);
    struct task *task = known ?: add_task(tree, id);
    if (info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED) {
        handle_exit(tree, task, &info);
        return id;
    }
    if (peek && (waitid(P_PID, (id_t)id, &info, flags | WSTOPPED) < 0 ||
                 !info.si_pid)) {
        return id;
    }
    if (known && !task->held_at) {
        handle_stop(tree, task, info.si_status);
        return id;
    }
    /* A child's first stop can come before its parent's fork event. The child
     * is held until then, since it inherits the parent's state. */
    tree->held += !task->held_at;
    task->held_at = task->held_at ?: clock_now_ms();
    task->held_status = info.si_status;
    return id;
}

void tree_release_overdue(struct tree *tree)
{
    for (size_t i = 0; tree->held && i < tree->tasks.count; i++) {
        struct task *task = tree->tasks.items[i];

        if (task->held_at &&
            (job_is_killing(tree->job) ||
             clock_now_ms() - task->held_at >= FORK_EVENT_MS)) {
            announce_orphan(tree, task);
        }
    }
}

void tree_serve_watch(struct tree_watch *watch)
{
    struct pollfd input = {.fd = watch->fd, .events = POLLIN};

    if (watch->read && poll(&input, 1, 0) > 0 && !watch->read(watch->context)) {
        watch->read = NULL;
    }
}

int tree_seize(struct tree *tree, pid_t process, pid_t id)
{
    unsigned options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                       PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                       PTRACE_O_TRACESYSGOOD;

    if (tree->owned) {
        options |= PTRACE_O_EXITKILL |
                   (tree->hooks->called ? PTRACE_O_TRACESECCOMP : 0);
    }
    if (tree->hooks->exiting) {
        options |= PTRACE_O_TRACEEXIT;
    }
    TRY((int)task_ptrace(PTRACE_SEIZE, id, 0, options));
    struct task *task = add_task(tree, id);
    task->process = process;
    announce_task(tree, task, NULL);
    return 0;
}

void tree_close(struct tree *tree)
{
    tree_serve_watch(&tree->watch);
    job_destroy(TAKE(tree->job, NULL));
    array_each(task, &tree->tasks) {
        call_hook(tree->hooks->forgotten, tree, *task);
        free(*task);
    }
    free(TAKE(tree->tasks.items, NULL));
    tree->tasks.count = 0;
}
