/* The two ways to start following a tree: running a command, and attaching. */
#include "process/registers.h"
#include "process/tree.h"

#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static void list_processes(void *context, pid_list *processes)
{
    const struct tree *tree = context;

    array_each(task, &tree->tasks) {
        if ((*task)->id == (*task)->process && (*task)->id != tree->reaper) {
            *array_push(processes) = (*task)->id;
        }
    }
}

static bool any_running(void *context, pid_t pgrp)
{
    const struct tree *tree = context;

    array_each(task, &tree->tasks) {
        if (!(*task)->stop_signal && (*task)->id != tree->reaper &&
            (pgrp == JOB_ANY_PGRP || getpgid((*task)->process) == pgrp)) {
            return true;
        }
    }
    return false;
}

bool tree_is_running(struct tree *tree)
{
    return any_running(tree, JOB_ANY_PGRP);
}

static const struct job_hooks job_hooks = {list_processes, any_running};

/* gVisor, and Linux before 5.3, let a task be seized but not examined. WNOWAIT
 * leaves the stop for tree_follow, which resumes the task. */
static int check_kernel(pid_t id, struct error *error)
{
    siginfo_t info;

    if (task_ptrace(PTRACE_INTERRUPT, id, 0, 0) == 0 &&
        waitid(P_PID, (id_t)id, &info, WEXITED | WSTOPPED | WNOWAIT | __WALL) ==
            0 &&
        (registers_abi(id) != ABI_COUNT || errno == ESRCH)) {
        return 0;
    }
    error_describe(error, 0, "this kernel's ptrace cannot describe a call");
    error_advise(
        error,
        "snug needs Linux 5.3 or later, and does not work inside gVisor");
    return -ENOSYS;
}

static int start(struct tree *tree, struct launch *launch, struct error *error)
{
    TRY(proc_check(error));

    int result = tree_seize(tree, launch->pid, launch->pid);
    if (result < 0) {
        tree->forbidden = true;
        error_describe(error, -result, "ptrace is not allowed here");
        return -EPERM;
    }
    TRY(check_kernel(launch->pid, error));
    tree->reaper = launch->sandboxed ? launch->pid : 0;
    TRY(job_start(tree->job, launch->pid, launch->sandboxed, error));
    launch_release(launch);
    return 0;
}

int tree_run(struct tree *tree, struct launch *launch,
             struct outcome *ret_outcome, struct error *error)
{
    *ret_outcome = (struct outcome){.status = STATUS_FAILED};
    tree->owned = true;
    tree->job = job_create(&tree->options, &job_hooks, tree);
    int result = start(tree, launch, error) ?: tree_follow(tree, error);
    struct outcome outcome = job_outcome(tree->job);
    tree_close(tree);
    TRY(result);
    *ret_outcome = outcome;
    return launch_check(launch, ret_outcome, error);
}

struct attachment {
    struct tree *tree;
    pid_t root;
    struct error *error;
    int result;
};

/* Returns how many threads were new. */
static int seize_process(struct tree *tree, pid_t process, struct error *error)
{
    AUTO_FREE char *path = string_format("/proc/%d/task", process);
    AUTO_ARRAY pid_list threads = {0};
    int count = 0;

    proc_list_numbers(path, &threads);
    array_each(thread, &threads) {
        int result = tree_find(tree, *thread)
                         ? -EEXIST
                         : tree_seize(tree, process, *thread);

        count += result == 0;
        /* EPERM is no error if the thread has exited, or if snug traces it
         * already because it had seized its parent. */
        if (result == -EPERM && proc_thread_is_alive(*thread) &&
            proc_status(*thread, "TracerPid", 10, 0) != (uint64_t)gettid()) {
            error_describe(error, EPERM, "cannot attach to process %d",
                           process);
            error_advise(error,
                         "it must be your own and have no debugger, and "
                         "kernel.yama.ptrace_scope must be 0; or be root");
            return -EACCES;
        }
    }
    return count;
}

/* A task may fork before it is seized, so this repeats until it finds no new
 * one. */
static int seize_descendants(struct tree *tree, pid_t root, struct error *error)
{
    AUTO_ARRAY pid_list processes = {0};

    *array_push(&processes) = root;
    for (bool grew = true; grew;) {
        grew = false;
        array_each(process, &processes) {
            int count = seize_process(tree, *process, error);

            TRY(count);
            grew |= count > 0;
        }
        grew |= proc_add_children(&processes);
    }
    return 0;
}

static void *attach_and_follow(void *context)
{
    struct attachment *attachment = context;
    struct tree *tree = attachment->tree;

    tree->job = job_create(&tree->options, &job_hooks, tree);
    attachment->result =
        seize_descendants(tree, attachment->root, attachment->error);
    if (attachment->result == 0) {
        array_each(task, &tree->tasks) {
            tree_interrupt(*task);
        }
        job_attach(tree->job);
        attachment->result = tree_follow(tree, attachment->error);
    }
    tree_close(tree);
    return NULL;
}

/* The tracing is done by a thread, because its exit is the safest way to
 * detach: the kernel releases every task at once, each with its pending signals
 * and its job-control state. */
int tree_attach(struct tree *tree, pid_t root, struct error *error)
{
    struct attachment attachment = {tree, root, error, 0};
    pthread_t thread;

    TRY(proc_check(error));
    job_block_signals();
    errno = pthread_create(&thread, NULL, attach_and_follow, &attachment);
    if (errno) {
        return error_system(error, "cannot start a thread");
    }
    pthread_join(thread, NULL);
    return attachment.result;
}
