#include "runner/limits.h"

#include "lib/util/clock.h"
#include "process/registers.h"
#include "process/timing.h"
#include "runner/footprint.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t after(int64_t time, int64_t delay)
{
    return time == INT64_MAX ? time : time + delay;
}

int limits_init(struct limits *limits, struct tree *tree,
                const struct plan *plan, struct error *error)
{
    const uint64_t timeout = settings_limit(&plan->settings, LIMIT_TIMEOUT);
    const uint64_t bytes = settings_limit(&plan->settings, LIMIT_MEMORY);
    const int64_t now = clock_now_ms();

    *limits = (struct limits){
        .tree = tree,
        .plan = plan,
        .bytes = bytes,
        .tasks = settings_limit(&plan->settings, LIMIT_PROCESSES),
        .deadline = timeout == LIMIT_NONE ? INT64_MAX : now + (int64_t)timeout,
        .next_poll = bytes == LIMIT_NONE ? INT64_MAX : now,
        .tmpfs = -1,
        .passed = LIMIT_COUNT};
    if (timeout != LIMIT_NONE || bytes != LIMIT_NONE) {
        TRY(alarm_init(&limits->wake, SIGCONT, error));
    }
    return timeout == LIMIT_NONE
               ? 0
               : alarm_init(&limits->last_resort, SIGKILL, error);
}

static void end_tree(struct limits *limits, enum limit passed)
{
    if (!job_is_killing(limits->tree->job)) {
        limits->passed = passed;
        tree_kill(limits->tree);
    }
}

static const char *mechanism(const struct limits *limits, enum limit limit)
{
    if (limit == LIMIT_LINGER ||
        settings_limit(&limits->plan->settings, limit) == LIMIT_NONE) {
        return NULL;
    }
    if (limit == LIMIT_MEMORY) {
        return limits->cgroups.memory.path ? "cgroup" : "polling";
    }
    if (limit == LIMIT_PROCESSES) {
        return limits->cgroups.tasks.path ? "cgroup" : "counting";
    }
    return "timer";
}

static void enter_cgroups(struct limits *limits, pid_t child)
{
    /* Room for a sandbox's init, and for the task that is one too many: its
     * birth ends the tree, where a failed fork would go unseen. */
    const uint64_t room = 1 + (limits->plan->sandboxed != NULL);
    AUTO_STRV others = {0};

    if (limits->bytes == LIMIT_NONE && limits->tasks == LIMIT_NONE) {
        return;
    }
    cgroups_enter(&limits->cgroups, child, limits->bytes,
                  limits->tasks == LIMIT_NONE ? LIMIT_NONE
                                              : limits->tasks + room);
    for (enum limit limit = LIMIT_MEMORY; limit <= LIMIT_PROCESSES; limit++) {
        const char *how = mechanism(limits, limit);

        if (how && !string_equal(how, "cgroup")) {
            *array_push(&others) =
                string_format("--%s by %s", limit_names[limit], how);
        }
    }
    strv_notify(limits->tree->options.notify, "with no cgroup, enforcing ",
                &others, others.count, "");
}

/* The parent is stopped in the call that made the task. The bypass filter
 * refuses clone3. */
static bool shares_memory(const struct task *task, const struct task *parent)
{
    struct call call;

    if (task->process == parent->process) {
        return true;
    }
    if (registers_read_call(parent->id, &call) < 0) {
        return false;
    }
    const struct syscall *syscall = syscall_by_number(call.abi, call.number);
    return syscall_is(syscall, "vfork") ||
           (syscall_is(syscall, "clone") && call.arguments[0] & CLONE_VM);
}

/* A zombie holds its id until its parent waits, and so counts. */
static size_t count_tasks(struct limits *limits)
{
    size_t count = 0;

    array_each(zombie, &limits->zombies) {
        if (getpgid(*zombie) >= 0 && !proc_is_alive(*zombie)) {
            limits->zombies.items[count++] = *zombie;
        }
    }
    limits->zombies.count = count;
    array_each(task, &limits->tree->tasks) {
        /* A thread can be joined before snug has seen its end. */
        const bool joinable = ((struct limited_task *)*task)->exiting &&
                              (*task)->id != (*task)->process;

        count += !joinable && (*task)->id != limits->tree->reaper;
    }
    return count;
}

void limits_note_birth(struct limits *limits, struct task *task,
                       const struct task *parent)
{
    if (!limits->spaces) {
        enter_cgroups(limits, task->id);
    }
    ((struct limited_task *)task)->space =
        limits->bytes != LIMIT_NONE && parent && shares_memory(task, parent)
            ? ((const struct limited_task *)parent)->space
            : ++limits->spaces;
    if (limits->tree->tasks.count + limits->zombies.count > limits->tasks &&
        count_tasks(limits) > limits->tasks) {
        end_tree(limits, LIMIT_PROCESSES);
    }
}

/* The sandbox is closed to snug until the first exec, since its init is not
 * dumpable. A cgroup counts the files itself. */
int limits_note_exec(struct limits *limits, struct task *task,
                     struct error *error)
{
    ((struct limited_task *)task)->space = ++limits->spaces;
    if (limits->bytes == LIMIT_NONE || limits->tmpfs >= 0 ||
        limits->cgroups.memory.path || !plan_has_private_dirs(limits->plan)) {
        return 0;
    }
    AUTO_FREE char *path = string_format("/proc/%d/root/dev", task->id);
    limits->tmpfs = open(path, O_PATH | O_CLOEXEC);
    return limits->tmpfs < 0 && errno != ENOENT
               ? error_system(error, "--memory: cannot measure the sandbox")
               : 0;
}

void limits_note_end(struct limits *limits, const struct task *task,
                     const siginfo_t *end)
{
    if (limits->tasks != LIMIT_NONE && task->id == task->process) {
        *array_push(&limits->zombies) = task->id;
    }
    if (end->si_code == CLD_KILLED && end->si_status == SIGKILL &&
        !job_is_killing(limits->tree->job) &&
        cgroups_ran_out(&limits->cgroups)) {
        end_tree(limits, LIMIT_MEMORY);
    }
}

static int compare_spaces(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t measure(const struct limits *limits)
{
    const uint64_t files = footprint_of_tmpfs(limits->tmpfs);
    AUTO_ARRAY pid_list holders = {0};
    struct lookup seen = {0};

    array_each(item, &limits->tree->tasks) {
        const struct limited_task *task = (struct limited_task *)*item;

        if (task->space && !task->exiting &&
            task->task.id != limits->tree->reaper &&
            !lookup_find(&seen, &task->space, compare_spaces)) {
            lookup_add(&seen, &task->space, sizeof task->space, compare_spaces);
            *array_push(&holders) = task->task.id;
        }
    }
    lookup_done(&seen, free);
    return files + (files < limits->bytes
                        ? footprint_of_tasks(&holders, limits->bytes - files)
                        : 0);
}

static void poll_memory(struct limits *limits, int64_t start)
{
    if (measure(limits) >= limits->bytes) {
        end_tree(limits, LIMIT_MEMORY);
    }
    const int64_t now = clock_now_ms();
    limits->next_poll =
        now + (now - start) * MEMORY_POLL_REST +
        (limits->cgroups.memory.path ? MEMORY_RECHECK_MS : MEMORY_POLL_MS);
}

int64_t limits_check(struct limits *limits)
{
    const int64_t now = clock_now_ms();

    if (now >= limits->deadline) {
        end_tree(limits, LIMIT_TIMEOUT);
    } else if (now >= limits->next_poll) {
        poll_memory(limits, now);
    }
    if (job_is_killing(limits->tree->job)) {
        limits->deadline = limits->next_poll = INT64_MAX;
    }
    /* A stopped tree cannot grow, so snug may stay stopped with it. */
    const int64_t due =
        limits->next_poll < limits->deadline && tree_is_running(limits->tree)
            ? limits->next_poll
            : limits->deadline;
    alarm_set(&limits->wake, after(due, LIMIT_WAKE_MS));
    alarm_set(&limits->last_resort,
              after(limits->deadline, LIMIT_LAST_RESORT_MS));
    return due == INT64_MAX ? -1 : due - earlier(due, clock_now_ms());
}

void limits_finish(struct limits *limits, bool outranked,
                   struct outcome *outcome, struct limits_outcome *account)
{
    /* A tool that fills the sandbox gets ENOSPC, and may exit at once. */
    const enum limit passed =
        limits->passed == LIMIT_COUNT &&
                footprint_of_tmpfs(limits->tmpfs) >= limits->bytes
            ? LIMIT_MEMORY
            : limits->passed;

    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        account->mechanisms[limit] = mechanism(limits, limit);
    }
    alarm_done(&limits->wake);
    alarm_done(&limits->last_resort);
    descriptor_release(&limits->tmpfs);
    cgroups_done(&limits->cgroups);
    free(limits->zombies.items);
    if (!outranked && passed != LIMIT_COUNT) {
        AUTO_FREE char *value = limit_format(
            passed, settings_limit(&limits->plan->settings, passed));

        *outcome = (struct outcome){.status = passed == LIMIT_TIMEOUT
                                                  ? STATUS_TIMEOUT
                                                  : STATUS_EXHAUSTED};
        account->cause = limit_names[passed];
        limits->tree->options.notify("killed the command: it went over --%s %s",
                                     account->cause, value);
    }
}
