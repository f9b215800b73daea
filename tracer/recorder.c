#include "tracer/recorder.h"

#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/process/proc.h"
#include "core/process/traits.h"
#include "core/process/unwind.h"
#include "tracer/user.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

enum {
    STACK_LIMIT = 512
};

void recorder_start(struct recorder *recorder,
                    const struct trace_request *request, struct trace *trace)
{
    *recorder = (struct recorder){.request = request,
                                  .trace = trace,
                                  .workload = array_push(&trace->workloads)};
    recorder->workload->label = string_copy(request->label);
    recorder->workload->attached = !request->command;
    recorder->workload->access = request->access;
    recorder->log.workload = recorder->workload;
    if (request->access) {
        access_log_note_streams(&recorder->log);
        places_find(&recorder->workload->places,
                    request->user ? user_home(request->user) : NULL);
    }
    trace->architecture = ABI_NATIVE;
}

struct launch_plan recorder_plan(const struct trace_request *request)
{
    return (struct launch_plan){.command = request->command,
                                .keep_privileges = true,
                                .prepare = request->user ? user_become : NULL,
                                .context = (void *)request->user};
}

void recorder_name_backend(struct recorder *recorder, enum backend backend)
{
    free(recorder->workload->backend);
    recorder->workload->backend = string_copy(backend_names[backend]);
}

static int compare_programs(const void *a, const void *b)
{
    return strcmp(((const struct program *)a)->path,
                  ((const struct program *)b)->path);
}

static void add_stacks(struct recorder *recorder)
{
    AUTO_FREE frame_list *stacks =
        memory_zeroed(recorder->pictured.count + 1, sizeof *stacks);

    unwind_album(&recorder->album, stacks);
    array_each(key, &recorder->pictured) {
        trace_find(recorder->trace, key)->stack =
            stacks[key - recorder->pictured.items];
    }
}

int recorder_finish(struct recorder *recorder, struct outcome *outcome,
                    struct error *error)
{
    const char *only = recorder->request->only;

    add_stacks(recorder);
    trace_sort(recorder->trace);
    access_log_finish(&recorder->log);
    array_each(use, &recorder->workload->uses) {
        if (access_is_engine_socket(*use)) {
            recorder_say_once(
                recorder,
                "WARNING: THE WORKLOAD REACHED FOR %s; a container engine's "
                "socket gives control of the host",
                access_target(*use));
        }
    }
    array_sort(&recorder->workload->programs, compare_programs);
    if (recorder->workload->programs.count > 0) {
        return 0;
    }
    if (!recorder->request->command) {
        *outcome = (struct outcome){.status = STATUS_FAILED};
        error_describe(
            error, 0, "the target made no call, so there is nothing to record");
        error_advise(error, "give it work to do while it is traced");
        return -ESRCH;
    }
    if (!only && recorder->request->container) {
        *outcome = (struct outcome){.status = STATUS_FAILED};
        error_describe(error, 0,
                       "no container started, so there is nothing to record");
        error_advise(error, "the engine must run on this kernel, and give each "
                            "container a cgroup v2 directory");
        return -ESRCH;
    }
    if (!only) {
        *outcome = outcome->signal ? *outcome
                                   : (struct outcome){.status = STATUS_FAILED};
        return error_set(error, ESRCH, "the command ended before it started");
    }
    *outcome = (struct outcome){.status = STATUS_FAILED};
    error_describe(error, 0, "%s never ran, so snug saw none of its calls",
                   only);
    error_advise(error, "give --only a program that the command executes: its "
                        "path, or its bare name");
    return -ESRCH;
}

void recorder_done(struct recorder *recorder)
{
    access_log_done(&recorder->log);
    words_done(&recorder->said);
    album_done(&recorder->album);
    free(recorder->pictured.items);
}

struct snapshot *recorder_note(struct recorder *recorder,
                               const struct sighting_key *key,
                               const char *program)
{
    size_t before = recorder->trace->sightings.count;

    if (!trace_note(recorder->trace, key, 0, program)) {
        words_add(&recorder->workload->incomplete,
                  "it made more distinct calls than a trace can hold");
    }
    /* A command owns the terminal, but a target that was running does not. */
    if (recorder->workload->attached) {
        progress_show("%zu distinct calls so far",
                      recorder->trace->sightings.count);
    }
    if (recorder->trace->sightings.count == before ||
        recorder->pictured.count == STACK_LIMIT) {
        return NULL;
    }
    *array_push(&recorder->pictured) = *key;
    return array_push(&recorder->album.snapshots);
}

const char *recorder_add_program(struct recorder *recorder, const char *path,
                                 int handle)
{
    struct workload *workload = recorder->workload;

    array_each(program, &workload->programs) {
        if (string_equal(program->path, path)) {
            return program->path;
        }
    }
    /* The last entry takes the traits of every program past the limit. */
    size_t count = workload->programs.count;
    if (count < TRACE_PROGRAM_LIMIT) {
        array_push(&workload->programs)->path = string_copy(
            count < TRACE_PROGRAM_LIMIT - 1 ? path : "(other programs)");
    }
    struct program *last =
        &workload->programs.items[workload->programs.count - 1];
    AUTO_CLOSE int file = proc_reopen_regular(handle);
    if (file >= 0) {
        traits_read(file, &last->traits);
    } else {
        recorder_say_once(recorder,
                          "could not read %s to learn its runtime, so its "
                          "margin may fall short",
                          path);
    }
    return last->path;
}

char *recorder_exec_path(struct recorder *recorder, const char *directory,
                         const char *name)
{
    const struct trace_request *request = recorder->request;

    if (!name || !*name || access_is_own_view(name)) {
        return NULL;
    }
    if (*name == '/') {
        return string_copy(name);
    }
    if (directory) {
        return string_format("%s/%s", directory, name);
    }
    /* Only a bare --only can do without the directory. */
    if (request->only && strchr(request->only, '/')) {
        access_log_unreadable(&recorder->log);
        return NULL;
    }
    return string_copy(name);
}

static bool only_matches(const char *only, const char *path)
{
    if (!strchr(only, '/')) {
        return string_equal(only, string_basename(path));
    }
    /* Resolved each time, since a test suite may build or relink it. */
    AUTO_FREE char *wanted = file_resolve(only, true);
    AUTO_FREE char *given = file_resolve(path, true);
    return string_equal(wanted, given);
}

bool recorder_selects(const struct recorder *recorder, const char *path,
                      const char *given)
{
    const char *only = recorder->request->only;

    return !only || only_matches(only, path) ||
           (given && only_matches(only, given));
}

void recorder_note_exec(struct recorder *recorder, const char *path,
                        const char *given)
{
    if (recorder->request->access && given && *given != '/') {
        access_log_unreadable(&recorder->log);
    } else if (recorder->request->access) {
        access_log_exec(&recorder->log, path);
        access_log_exec(&recorder->log, given ?: path);
    }
}

void recorder_say_once(struct recorder *recorder, const char *format, ...)
{
    AUTO_TEXT note = {0};
    va_list arguments;

    va_start(arguments, format);
    text_add_list(&note, format, arguments);
    va_end(arguments);
    if (words_add(&recorder->said, note.data)) {
        recorder->request->relay.notify("%s", note.data);
    }
}

bool recorder_must_refuse(const struct syscall *syscall)
{
    return syscall_is(syscall, "io_uring_setup");
}

bool recorder_may_be_nscd_socket(const struct pattern *pattern)
{
    static const uint64_t arguments[SYSCALL_ARGUMENTS] = {AF_UNIX, SOCK_STREAM};

    return syscall_is(pattern->syscall, "socket") &&
           pattern_admits(pattern, arguments);
}

bool recorder_is_nscd_path(const char *path)
{
    return string_equal(path, "/var/run/nscd/socket") ||
           string_equal(path, "/run/nscd/socket");
}
