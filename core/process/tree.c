/* The event loop. */
#include "core/process/registers.h"
#include "core/process/tree_parts.h"

#include <sched.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSCALL_STOP = SIGTRAP | 0x80,
    /* A parent that is killed as it forks never reports its child. */
    HOLD_MS = 100,
    SPIN_ROUNDS = 200,
    /* How many events may pass before signals and starved tasks get a turn. */
    BURST = 512,
};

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

static void handle_stop(struct tree *tree, struct task *task, int status);

static void introduce(struct tree *tree, struct task *task,
                      const struct task *parent)
{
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

static void introduce_orphan(struct tree *tree, struct task *task)
{
    pid_t process = (pid_t)proc_status(task->id, "Tgid", 10, task->id);
    pid_t parent = process != task->id ? process : proc_parent(task->id);

    introduce(tree, task, tree_find(tree, parent));
}

static pid_t read_event_task(const struct task *task)
{
    unsigned long message = 0;

    task_ptrace(PTRACE_GETEVENTMSG, task->id, 0, (uintptr_t)&message);
    return (pid_t)message;
}

static bool is_traced(pid_t id)
{
    siginfo_t info;

    return id > 0 && waitid(P_PID, (id_t)id, &info,
                            WEXITED | WNOHANG | WNOWAIT | __WCLONE) == 0;
}

static void handle_birth(struct tree *tree, const struct task *parent)
{
    pid_t id = read_event_task(parent);
    struct task *child = tree_find(tree, id);

    if (parent->id == tree->reaper) {
        relay_note_birth(&tree->relay, id);
    }
    /* The child may have been killed and reaped already. */
    if (child ? child->held_at != 0 : is_traced(id)) {
        introduce(tree, child ?: tree_add_task(tree, id), parent);
    }
}

/* A thread that calls exec takes over the id of its process. */
static void handle_exec(struct tree *tree, struct task *task)
{
    struct task *former = tree_find(tree, read_event_task(task));
    pid_t id = task->id;

    if (former && former != task) {
        call_hook(tree->hooks->forgotten, tree, task);
        memcpy(task, former, tree->hooks->task_size);
        task->id = id;
        tree_remove_task(tree, former);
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
    if (event == PTRACE_EVENT_SECCOMP || signal == SYSCALL_STOP) {
        call_hook(hooks->called, tree, task);
    } else if (event == PTRACE_EVENT_EXEC) {
        handle_exec(tree, task);
    } else if (event == PTRACE_EVENT_EXIT) {
        call_hook(hooks->exiting, tree, task);
    } else if (event == PTRACE_EVENT_STOP) {
        task->stop_signal = signal == SIGTRAP ? 0 : signal;
    } else if (event) {
        handle_birth(tree, task);
    } else {
        delivered = signal;
    }
    if (tree->relay.killing) {
        kill(task->id, SIGKILL);
    }
    int request =
        task->stepping || task->leaving ? PTRACE_SYSCALL : PTRACE_CONT;
    /* It fails only if the task was killed, and then another event follows. */
    task_ptrace(task->stop_signal ? PTRACE_LISTEN : request, task->id, 0,
                (uint64_t)delivered);
}

static void handle_end(struct tree *tree, struct task *task,
                       const siginfo_t *end)
{
    siginfo_t reaped;

    if (tree->hooks->ended) {
        tree->hooks->ended(tree, task, end);
        waitid(P_PID, (id_t)task->id, &reaped, WEXITED | __WCLONE);
    }
    if (task->id == tree->relay.root && !tree->relay.ended_at) {
        relay_note_end(&tree->relay, end);
    }
    call_hook(tree->hooks->forgotten, tree, task);
    tree_remove_task(tree, task);
}

/* Returns 1 if there was an event, 0 if not, or a negative errno. __WCLONE
 * selects the tracees, and leaves out any other child of snug's. */
static int handle_event(struct tree *tree, pid_t which)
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
    struct task *task = known ?: tree_add_task(tree, id);
    if (info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED) {
        handle_end(tree, task, &info);
        return 1;
    }
    if (peek && (waitid(P_PID, (id_t)id, &info, flags | WSTOPPED) < 0 ||
                 !info.si_pid)) {
        return 1;
    }
    if (known && !task->held_at) {
        handle_stop(tree, task, info.si_status);
        return 1;
    }
    tree->held += !task->held_at;
    task->held_at = task->held_at ?: clock_now_ms();
    task->held_status = info.si_status;
    return 1;
}

static void release_overdue(struct tree *tree)
{
    for (size_t i = 0; tree->held && i < tree->tasks.count; i++) {
        struct task *task = tree->tasks.items[i];

        if (task->held_at && (tree->relay.killing ||
                              clock_now_ms() - task->held_at >= HOLD_MS)) {
            introduce_orphan(tree, task);
        }
    }
}

/* The kernel always reports the same few tasks first. */
static void serve_everyone(struct tree *tree)
{
    AUTO_ARRAY pid_list ids = {0};

    array_each(task, &tree->tasks) {
        *array_push(&ids) = (*task)->id;
    }
    array_each(id, &ids) {
        handle_event(tree, *id);
    }
}

static bool has_spare_processor(void)
{
    cpu_set_t set;

    return sched_getaffinity(0, sizeof set, &set) == 0 && CPU_COUNT(&set) > 1;
}

int tree_follow(struct tree *tree, struct error *error)
{
    int64_t stopped_since = 0;
    size_t served = 0;
    unsigned idle = 0;

    tree->spinning = tree->spinning && has_spare_processor();
    for (;;) {
        int result = handle_event(tree, 0);

        if (result < 0) {
            errno = -result;
            return result == -ECHILD ? 0 : error_system(error, "cannot wait");
        }
        idle = result ? 0 : idle + 1;
        served += (size_t)result;
        bool due = served >= BURST + tree->tasks.count;
        if (!due && (result || (tree->spinning && idle < SPIN_ROUNDS))) {
            continue;
        }
        if (due) {
            served = 0;
            serve_everyone(tree);
        }
        if (relay_is_over(&tree->relay)) {
            return 0;
        }
        release_overdue(tree);
        bool stopping = tree_mirror_stop(tree, &stopped_since);
        relay_wait(&tree->relay, -1,
                   due ? 0
                       : (stopping || tree->held || !tree->owned ? TREE_QUIET_MS
                                                                 : -1));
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
    struct task *task = tree_add_task(tree, id);
    task->process = process;
    introduce(tree, task, NULL);
    return 0;
}

void tree_close(struct tree *tree)
{
    relay_close(&tree->relay);
    array_each(task, &tree->tasks) {
        call_hook(tree->hooks->forgotten, tree, *task);
        free(*task);
    }
    free(TAKE(tree->tasks.items, NULL));
    tree->tasks.count = 0;
}
