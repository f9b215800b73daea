#include "tracer/ebpf/ebpf.h"

#include "lib/util/clock.h"
#include "process/proc.h"
#include "process/timing.h"
#include "tracer/ebpf/events.h"
#include "tracer/ebpf/load.h"
#include "tracer/workload.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

struct ebpf_tracer {
    const struct trace_request *request;
    struct ebpf_program program;
    struct event_reader reader;
    struct ring_buffer *events;
    struct job *job;
    pid_list descendants;
};

static void ebpf_tracer_done(struct ebpf_tracer *tracer)
{
    job_destroy(tracer->job);
    free(tracer->descendants.items);
    if (tracer->events) {
        ring_buffer__free(tracer->events);
    }
    ebpf_unload(&tracer->program);
    event_reader_done(&tracer->reader);
}

/* A process whose exec snug has yet to read of may be in any container, so it
 * is worth a wait but gets no signal. */
static void walk_processes(struct ebpf_tracer *tracer, bool unread_too,
                           pid_list *processes)
{
    struct event_reader *reader = &tracer->reader;
    int map = ebpf_map(&tracer->program, "processes");
    struct ebpf_process process;
    uint32_t key = 0;

    for (const uint32_t *last = NULL;
         bpf_map_get_next_key(map, last, &key) == 0; last = &key) {
        if (bpf_map_lookup_elem(map, &key, &process) == 0 && process.pid &&
            (event_reader_judge(reader, process.context) == OWNERSHIP_OWN ||
             (unread_too && !event_reader_has_seen(reader, process.context)))) {
            *array_push(processes) = (pid_t)process.pid;
        }
    }
}

static void list_processes(void *context, pid_list *processes)
{
    walk_processes(context, false, processes);
}

static bool has_processes(struct ebpf_tracer *tracer)
{
    /* Iterating over a BPF map is not atomic. One pass can miss both a child
     * that is added and its parent that exits, so an empty result is tried
     * again. */
    for (int walk = 0; walk < 3; walk++) {
        AUTO_ARRAY pid_list processes = {0};

        ring_buffer__consume(tracer->events);
        walk_processes(tracer, true, &processes);
        if (processes.count) {
            return true;
        }
    }
    return false;
}

static void wait_for_events(struct ebpf_tracer *tracer, bool polling)
{
    job_wait(tracer->job, ring_buffer__epoll_fd(tracer->events),
             polling ? JOB_POLL_MS : -1);
    ring_buffer__consume(tracer->events);
}

static bool awaits_containers(struct ebpf_tracer *tracer)
{
    struct containers *containers = &tracer->reader.containers;

    return client_is_asking(&containers->client) ||
           (containers_are_starting(containers) &&
            job_ms_since_exit(tracer->job) < CONTAINER_START_MS);
}

static void follow_command(struct ebpf_tracer *tracer)
{
    struct containers *containers = &tracer->reader.containers;
    struct job *job = tracer->job;
    bool polling = containers_poll(containers, false);

    while (!job_root_exited(job) || has_processes(tracer) ||
           awaits_containers(tracer)) {
        /* A process may have forked just before it was killed. */
        if (job_is_killing(job)) {
            job_kill(job);
        }
        wait_for_events(tracer, polling || job_root_exited(job));
        /* The job names the survivors just once, so they should be known. */
        if (!client_is_asking(&containers->client)) {
            job_poll_root(job);
        }
        polling = containers_poll(containers, job_root_exited(job));
    }
}

static int trace_command(struct ebpf_tracer *tracer, struct outcome *outcome,
                         struct error *error)
{
    const struct trace_request *request = tracer->request;
    struct client *client = &tracer->reader.containers.client;
    char *const *argv = request->command;
    AUTO_LAUNCH launch = {0};

    if (request->container) {
        TRY(client_open(client, request->command, error));
        argv = client->command;
    }
    TRY(workload_launch(&launch, argv, request->user, NULL, error));
    if (!request->container) {
        /* Task storage is keyed by pidfd, which works in any PID namespace. */
        AUTO_CLOSE int child = (int)syscall(SYS_pidfd_open, launch.pid, 0L);

        if (child < 0 ||
            bpf_map_update_elem(ebpf_map(&tracer->program, "tasks"), &child,
                                &(struct ebpf_task){0}, BPF_ANY) < 0) {
            return error_system(error, "cannot mark the command for tracing");
        }
    }
    TRY(job_start(tracer->job, launch.pid, false, error));
    launch_release(&launch);
    follow_command(tracer);
    *outcome = job_outcome(tracer->job);
    return launch_check(&launch, outcome, error);
}

static int set_cgroup(const struct ebpf_tracer *tracer, struct error *error)
{
    const char *path = tracer->request->cgroup;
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
    if (bpf_map_update_elem(ebpf_map(&tracer->program, "cgroup"), &(int){0},
                            &directory, BPF_ANY) < 0) {
        return error_system(error, "cannot select the cgroup %s", path);
    }
    return 0;
}

/* The BPF program checks ancestry at a task's first call. An idle descendant
 * may be orphaned by then, so those that exist now are listed in advance. */
static int mark_descendants(struct ebpf_tracer *tracer, struct error *error)
{
    *array_push(&tracer->descendants) = tracer->request->pid;
    while (proc_add_children(&tracer->descendants)) {
    }
    array_each(process, &tracer->descendants) {
        if (bpf_map_update_elem(ebpf_map(&tracer->program, "descendants"),
                                process, &(uint8_t){1}, BPF_ANY) < 0) {
            return error_system(error, "cannot mark process %d for tracing",
                                *process);
        }
    }
    return 0;
}

static bool target_lives(struct ebpf_tracer *tracer)
{
    const struct trace_request *request = tracer->request;

    if (request->cgroup) {
        return access(request->cgroup, F_OK) == 0;
    }
    array_each(process, &tracer->descendants) {
        if (proc_is_alive(*process)) {
            return true;
        }
    }
    return has_processes(tracer);
}

static int trace_running(struct ebpf_tracer *tracer, struct outcome *outcome,
                         struct error *error)
{
    if (tracer->request->cgroup) {
        TRY(set_cgroup(tracer, error));
    }
    job_attach(tracer->job);
    while (!job_should_detach(tracer->job) && target_lives(tracer)) {
        wait_for_events(tracer, true);
        containers_poll(&tracer->reader.containers, false);
    }
    *outcome = (struct outcome){0};
    return 0;
}

static void note_loss(struct recorder *recorder, uint64_t count,
                      const char *what)
{
    if (count) {
        recorder_note_loss(recorder, "%s, %" PRIu64 " time%s", what, count,
                           string_plural(count));
    }
}

/* Both maps have keys that start with a context. */
static void count_calls(struct ebpf_tracer *tracer, const char *name)
{
    int map = ebpf_map(&tracer->program, name);
    struct ebpf_tally_key key = {0};
    uint64_t calls = 0;

    for (const void *last = NULL; bpf_map_get_next_key(map, last, &key) == 0;
         last = &key) {
        if (bpf_map_lookup_elem(map, &key, &calls) == 0) {
            event_reader_count_calls(&tracer->reader, key.context, calls);
        }
    }
}

static void take_held_calls(struct ebpf_tracer *tracer)
{
    int map = ebpf_map(&tracer->program, "held_calls");
    struct ebpf_call_event event;
    uint32_t thread = 0;

    for (const uint32_t *last = NULL;
         bpf_map_get_next_key(map, last, &thread) == 0; last = &thread) {
        if (bpf_map_lookup_elem(map, &thread, &event) == 0) {
            event_reader_handle(&tracer->reader, &event, sizeof event);
        }
    }
}

static void finish_trace(struct ebpf_tracer *tracer, struct recorder *recorder)
{
    const struct ebpf_shared *shared = tracer->program.shared;

    ebpf_detach(&tracer->program);
    ring_buffer__consume(tracer->events);
    take_held_calls(tracer);
    /* A hook that was still running may have just moved a held call to the ring
     * buffer. */
    ring_buffer__consume(tracer->events);
    count_calls(tracer, "contexts");
    count_calls(tracer, "tallies");
    containers_finish(&tracer->reader.containers);
    note_loss(recorder, shared->lost_events, "the event buffer was full");
    if (shared->lost_events && !tracer->request->cgroup &&
        !tracer->request->container) {
        recorder_say_once(recorder,
                          "the workload outran the eBPF back end; trace it "
                          "with --backend ptrace, which makes it wait");
    }
    note_loss(recorder, shared->lost_tasks, "a task could not be followed");
    note_loss(recorder, ebpf_count_misses(&tracer->program),
              "the kernel skipped a hook");
}

static enum ebpf_target choose_target(const struct trace_request *request)
{
    if (request->command) {
        return request->container ? EBPF_CONTAINER : EBPF_COMMAND;
    }
    return request->cgroup ? EBPF_CGROUP : EBPF_PROCESS;
}

static void choose_settings(const struct trace_request *request,
                            struct ebpf_settings *settings)
{
    struct stat cgroup;

    settings->target = choose_target(request);
    settings->selective =
        request->only || request->container || request->access;
    settings->access = request->access;
    settings->scope_mask = settings->selective ? UINT64_MAX : 0;
    settings->began_ns = (uint64_t)clock_now_ms() * 1000000;
    /* set_cgroup reports a failure. */
    if (request->cgroup && stat(request->cgroup, &cgroup) == 0) {
        settings->scope_mask = UINT64_MAX << 32;
        settings->cgroup_id = cgroup.st_ino;
    }
}

int ebpf_trace(struct recorder *recorder, bool *ret_loaded,
               struct outcome *ret_outcome, struct error *error)
{
    static const struct job_hooks hooks = {.list_processes = list_processes};
    const struct trace_request *request = recorder->request;
    AUTO_FREE struct ebpf_settings *settings =
        memory_zeroed(1, sizeof *settings);
    CLEANUP(ebpf_tracer_done)
    struct ebpf_tracer tracer = {
        .request = request,
        .reader = {.recorder = recorder, .containers = {.recorder = recorder}}};

    tracer.job = job_create(&request->job, &hooks, &tracer);
    choose_settings(request, settings);
    TRY(proc_check(error));
    TRY(ebpf_load(&tracer.program, settings, error));
    tracer.events = ring_buffer__new(ebpf_map(&tracer.program, "events"),
                                     event_reader_handle, &tracer.reader, NULL);
    if (!tracer.events) {
        return error_system(error, "cannot read the eBPF program's events");
    }
    if (request->pid) {
        TRY(mark_descendants(&tracer, error));
    }
    TRY(ebpf_attach(&tracer.program, error));
    *ret_loaded = true;
    recorder_name_backend(recorder, BACKEND_EBPF);
    TRY(request->command ? trace_command(&tracer, ret_outcome, error)
                         : trace_running(&tracer, ret_outcome, error));
    finish_trace(&tracer, recorder);
    return 0;
}
