#include "tracer/ebpf.h"

#include "core/process/proc.h"
#include "tracer/ebpf_events.h"
#include "tracer/ebpf_load.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Nothing announces the end of a survivor, or a container's id. */
    POLL_MS = 10,
    START_WAIT_MS = 1000,
};

struct watcher {
    const struct trace_request *request;
    struct ebpf_program program;
    struct listener listener;
    struct ring_buffer *events;
    struct relay relay;
    pid_list family;
};

static void watcher_done(struct watcher *watcher)
{
    relay_close(&watcher->relay);
    free(watcher->family.items);
    ring_buffer__free(watcher->events);
    ebpf_unload(&watcher->program);
    listener_done(&watcher->listener);
}

static void list_processes(void *context, pid_list *processes)
{
    const struct watcher *watcher = context;
    int map = ebpf_map(&watcher->program, "processes");
    struct ebpf_process process;
    uint32_t key = 0;

    for (const uint32_t *last = NULL;
         bpf_map_get_next_key(map, last, &key) == 0; last = &key) {
        if (bpf_map_lookup_elem(map, &key, &process) == 0 && process.pid &&
            listener_standing(&watcher->listener, process.context) !=
                STANDING_FOREIGN) {
            *array_push(processes) = (pid_t)process.pid;
        }
    }
}

static bool has_processes(struct watcher *watcher)
{
    /* A walk can pass a new child's place and then find its parent gone. */
    for (int walk = 0; walk < 3; walk++) {
        AUTO_ARRAY pid_list processes = {0};

        ring_buffer__consume(watcher->events);
        list_processes(watcher, &processes);
        if (processes.count) {
            return true;
        }
    }
    return false;
}

static void wait_for_events(struct watcher *watcher, bool polling)
{
    relay_wait(&watcher->relay, ring_buffer__epoll_fd(watcher->events),
               polling ? POLL_MS : -1);
    ring_buffer__consume(watcher->events);
}

/* A client that detaches may end before the runtime's last exec. */
static bool awaits_container(const struct watcher *watcher)
{
    const struct container *container = &watcher->listener.container;

    return container->id && !container->started &&
           clock_now_ms() - watcher->relay.ended_at < START_WAIT_MS;
}

static void follow_command(struct watcher *watcher)
{
    struct container *container = &watcher->listener.container;
    struct relay *relay = &watcher->relay;

    while (!relay->ended_at || has_processes(watcher) ||
           awaits_container(watcher)) {
        siginfo_t info = {0};

        if (relay->killing) {
            relay_kill_all(relay);
        }
        wait_for_events(watcher, relay->ended_at ||
                                     (container->command && !container->id));
        container_read_id(container);
        if (relay->ended_at && relay_stop_asked(relay)) {
            relay_mirror_stop(relay, SIGTSTP);
        }
        if (relay->ended_at ||
            waitid(P_PID, (id_t)relay->root, &info,
                   WEXITED | WSTOPPED | WNOHANG) < 0 ||
            !info.si_pid) {
            continue;
        }
        /* A pending SIGCONT is about to end the root's stop. */
        if (info.si_code != CLD_STOPPED) {
            relay_note_end(relay, &info);
        } else if (!relay_continue_is_pending()) {
            relay_mirror_stop(relay, info.si_status);
        }
    }
}

static int trace_command(struct watcher *watcher, struct outcome *outcome,
                         struct error *error)
{
    const struct trace_request *request = watcher->request;
    struct container *container = &watcher->listener.container;
    struct launch_plan plan = recorder_plan(request);
    AUTO_LAUNCH launch = {0};

    if (request->container) {
        TRY(container_open(container, request->command, error));
        plan.command = container->command;
    }
    TRY(launch_start(&plan, &launch, error));
    if (!request->container) {
        /* A descriptor names the child in every PID namespace. */
        AUTO_CLOSE int child = (int)syscall(SYS_pidfd_open, launch.pid, 0L);

        if (child < 0 ||
            bpf_map_update_elem(ebpf_map(&watcher->program, "tasks"), &child,
                                &(struct ebpf_task){0}, BPF_ANY) < 0) {
            return error_system(error, "cannot mark the command for tracing");
        }
    }
    TRY(relay_open(&watcher->relay, launch.pid, error));
    launch_release(&launch);
    follow_command(watcher);
    *outcome = watcher->relay.outcome;
    return launch_check(&launch, outcome, error);
}

static int set_cgroup(const struct watcher *watcher, struct error *error)
{
    const char *path = watcher->request->cgroup;
    AUTO_CLOSE int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statfs system;

    if (directory < 0 || fstatfs(directory, &system) < 0) {
        return error_system(error, "cannot open the cgroup %s", path);
    }
    if (system.f_type != CGROUP2_SUPER_MAGIC) {
        error_describe(error, 0, "%s is not a cgroup v2 directory", path);
        error_advise(error, "add the path after \"0::\" in /proc/PID/cgroup to "
                            "/sys/fs/cgroup, or to /sys/fs/cgroup/unified");
        return -EINVAL;
    }
    if (bpf_map_update_elem(ebpf_map(&watcher->program, "cgroup"), &(int){0},
                            &directory, BPF_ANY) < 0) {
        return error_system(error, "cannot select the cgroup %s", path);
    }
    return 0;
}

/* An idle descendant may outlive the parent that shows it to be one. */
static int mark_family(struct watcher *watcher, struct error *error)
{
    *array_push(&watcher->family) = watcher->request->pid;
    while (proc_add_children(&watcher->family)) {
    }
    array_each(process, &watcher->family) {
        if (bpf_map_update_elem(ebpf_map(&watcher->program, "family"), process,
                                &(uint8_t){1}, BPF_ANY) < 0) {
            return error_system(error, "cannot mark process %d for tracing",
                                *process);
        }
    }
    return 0;
}

static bool target_lives(struct watcher *watcher)
{
    const struct trace_request *request = watcher->request;

    if (request->cgroup) {
        return access(request->cgroup, F_OK) == 0;
    }
    array_each(process, &watcher->family) {
        if (proc_is_alive(*process)) {
            return true;
        }
    }
    return has_processes(watcher);
}

static int trace_running(struct watcher *watcher, struct outcome *outcome,
                         struct error *error)
{
    if (watcher->request->cgroup) {
        TRY(set_cgroup(watcher, error));
    }
    relay_attach(&watcher->relay);
    while (!relay_is_over(&watcher->relay) && target_lives(watcher)) {
        wait_for_events(watcher, true);
    }
    *outcome = (struct outcome){0};
    return 0;
}

static void note_loss(struct workload *workload, uint64_t count,
                      const char *what)
{
    if (count) {
        AUTO_FREE char *reason = string_format("%s, %" PRIu64 " time%s", what,
                                               count, string_plural(count));

        words_add(&workload->incomplete, reason);
    }
}

static void take_held_calls(struct watcher *watcher)
{
    int map = ebpf_map(&watcher->program, "held_calls");
    struct ebpf_call_event event;
    uint32_t thread = 0;

    for (const uint32_t *last = NULL;
         bpf_map_get_next_key(map, last, &thread) == 0; last = &thread) {
        if (bpf_map_lookup_elem(map, &thread, &event) == 0) {
            listener_on_event(&watcher->listener, &event, sizeof event);
        }
    }
}

static void watch_scripts(struct watcher *watcher)
{
    const struct trace_request *request = watcher->request;
    struct script_watch *scripts = &watcher->listener.scripts;

    script_watch_start(scripts);
    if (request->only && strchr(request->only, '/') && !request->container) {
        script_watch_add(scripts, request->only, false);
    }
}

static void warn_of_changed_scripts(struct listener *listener)
{
    const char *changed = script_watch_find_change(&listener->scripts);
    const char *path = changed ?: listener->scripts.vanished;

    if (path) {
        recorder_say_once(listener->recorder,
                          "%s %s; eBPF may have taken one program for another, "
                          "which --backend ptrace does not",
                          path,
                          changed ? "led to a program through a link that was "
                                    "made, changed or removed during the trace"
                                  : "was gone before snug could see whether "
                                    "it was a link");
    }
}

static void take_stock(struct watcher *watcher, struct workload *workload)
{
    const struct ebpf_shared *shared = watcher->program.shared;
    int map = ebpf_map(&watcher->program, "contexts");
    uint64_t context = 0;
    uint64_t calls = 0;

    ebpf_detach(&watcher->program);
    ring_buffer__consume(watcher->events);
    take_held_calls(watcher);
    /* A hook that was still running may have just sent what it held. */
    ring_buffer__consume(watcher->events);
    for (const uint64_t *last = NULL;
         bpf_map_get_next_key(map, last, &context) == 0; last = &context) {
        if (listener_standing(&watcher->listener, context) ==
                STANDING_RECORDED &&
            bpf_map_lookup_elem(map, &context, &calls) == 0) {
            workload->calls += calls;
        }
    }
    for (size_t i = 0; i < EBPF_COUNTERS; i++) {
        workload->calls += shared->counters[i][0];
    }
    note_loss(workload, shared->lost_events, "the event buffer was full");
    if (shared->lost_events && !watcher->request->cgroup &&
        !watcher->request->container) {
        recorder_say_once(watcher->listener.recorder,
                          "the workload outran the eBPF back end; trace it "
                          "with --backend ptrace, which makes it wait");
    }
    note_loss(workload, shared->lost_tasks, "a task could not be followed");
    note_loss(workload, ebpf_count_misses(&watcher->program),
              "the kernel skipped a hook");
}

static enum ebpf_target choose_target(const struct trace_request *request)
{
    if (request->command) {
        return request->container ? EBPF_CONTAINER : EBPF_COMMAND;
    }
    return request->cgroup ? EBPF_CGROUP : EBPF_PROCESS;
}

int ebpf_trace(struct recorder *recorder, bool *ret_loaded,
               struct outcome *ret_outcome, struct error *error)
{
    const struct trace_request *request = recorder->request;
    AUTO_FREE struct ebpf_settings *settings =
        memory_zeroed(1, sizeof *settings);
    CLEANUP(watcher_done)
    struct watcher watcher = {
        .request = request,
        .listener = {.recorder = recorder, .container = CONTAINER_UNOPENED},
        .relay = {.options = request->relay,
                  .list = list_processes,
                  .context = &watcher}};

    settings->target = choose_target(request);
    settings->selective =
        request->only || request->container || request->access;
    settings->access = request->access;
    TRY(proc_check(error));
    TRY(ebpf_load(&watcher.program, settings, error));
    watcher.events =
        ring_buffer__new(ebpf_map(&watcher.program, "events"),
                         listener_on_event, &watcher.listener, NULL);
    if (!watcher.events) {
        return error_system(error, "cannot read the eBPF program's events");
    }
    if (request->pid) {
        TRY(mark_family(&watcher, error));
    }
    watch_scripts(&watcher);
    TRY(ebpf_attach(&watcher.program, error));
    *ret_loaded = true;
    recorder_name_backend(recorder, BACKEND_EBPF);
    TRY(request->command ? trace_command(&watcher, ret_outcome, error)
                         : trace_running(&watcher, ret_outcome, error));
    take_stock(&watcher, recorder->workload);
    warn_of_changed_scripts(&watcher.listener);
    return 0;
}
