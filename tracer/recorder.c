#include "tracer/recorder.h"

#include "lib/access/notation.h"
#include "lib/util/file.h"
#include "process/proc.h"
#include "process/traits.h"
#include "process/unwind.h"
#include "tracer/workload.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

enum {
    STACK_LIMIT = 512
};

const uint64_t nscd_socket[SYSCALL_ARGUMENTS] = {AF_UNIX, SOCK_STREAM};

bool recorder_is_failure(int code)
{
    return errno_name((unsigned)code) && code != EAGAIN && code != EINTR &&
           code != EINPROGRESS && code != EEXIST && code != ENOTTY;
}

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
    recorder->log.keeps_recent = request->events;
    if (request->access) {
        use_log_note_streams(&recorder->log);
        base_dirs_find(&recorder->workload->dirs,
                       request->user ? user_home(request->user) : NULL);
    }
    trace->architecture = ABI_NATIVE;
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
        memory_zeroed(recorder->sampled.count + 1, sizeof *stacks);

    unwind_samples(&recorder->samples, stacks);
    array_each(key, &recorder->sampled) {
        trace_find(recorder->trace, key)->stack =
            stacks[key - recorder->sampled.items];
    }
}

/* Fails the trace, and says why no program was recorded. */
static int explain_empty(const struct trace_request *request,
                         struct outcome *outcome, struct error *error)
{
    struct outcome ended =
        TAKE(*outcome, (struct outcome){.status = STATUS_FAILED});

    if (!request->command) {
        error_describe(
            error, 0, "the target made no call, so there is nothing to record");
        error_advise(error, "give it work to do while it is traced");
    } else if (request->only) {
        error_describe(error, 0, "%s never ran, so snug saw none of its calls",
                       request->only);
        error_advise(error,
                     "give --only a program that the command executes: its "
                     "path, or its bare name");
    } else if (request->container) {
        error_describe(error, 0,
                       "no container started, so there is nothing to record");
        error_advise(error, "the engine must run on this kernel, and give each "
                            "container a cgroup v2 directory");
    } else {
        error_describe(error, 0, "the command ended before it started");
        *outcome = ended.signal ? ended : *outcome;
    }
    return -ESRCH;
}

int recorder_finish(struct recorder *recorder, struct outcome *outcome,
                    struct error *error)
{
    add_stacks(recorder);
    trace_sort(recorder->trace);
    import_log_finish(&recorder->imports, recorder->request, recorder->trace);
    use_log_finish(&recorder->log);
    array_each(use, &recorder->workload->uses) {
        if (access_is_engine_socket(use)) {
            AUTO_FREE char *socket = access_format_target(use);

            recorder_say_once(
                recorder,
                "WARNING: THE WORKLOAD REACHED FOR %s; a container engine's "
                "socket gives control of the host",
                socket);
        }
    }
    array_sort(&recorder->workload->programs, compare_programs);
    if (recorder->workload->programs.count > 0) {
        return 0;
    }
    return explain_empty(recorder->request, outcome, error);
}

void recorder_done(struct recorder *recorder)
{
    import_log_done(&recorder->imports);
    use_log_done(&recorder->log);
    strv_done(&recorder->said);
    stack_samples_done(&recorder->samples);
    free(recorder->sampled.items);
}

struct stack_sample *recorder_note(struct recorder *recorder,
                                   const struct sighting_key *key,
                                   const char *program)
{
    size_t before = recorder->trace->sightings.count;

    if (!trace_note(recorder->trace, key, 0, program)) {
        strv_add(&recorder->workload->incomplete,
                 "it made more distinct calls than a trace can hold");
    }
    /* A command owns the terminal, but a target that was running does not. */
    if (recorder->workload->attached) {
        recorder->request->progress("%zu distinct calls so far",
                                    recorder->trace->sightings.count);
    }
    if (recorder->trace->sightings.count == before ||
        recorder->sampled.count == STACK_LIMIT) {
        return NULL;
    }
    *array_push(&recorder->sampled) = *key;
    return array_push(&recorder->samples.list);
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
        import_log_program(&recorder->imports, file, &last->traits);
    } else {
        recorder->imports.partial = true;
        recorder_say_once(recorder,
                          "could not read %s to learn its runtime, so its "
                          "margin may fall short",
                          path);
    }
    return last->path;
}

void recorder_add_library(struct recorder *recorder, int handle)
{
    AUTO_CLOSE int file = proc_reopen_regular(handle);

    if (file >= 0) {
        import_log_library(&recorder->imports, file);
    } else {
        recorder->imports.partial = true;
    }
}

void recorder_add_mapped(struct recorder *recorder, pid_t process)
{
    CLEANUP(stack_samples_done) struct stack_samples mapped = {0};

    stack_samples_add_mapped(&mapped, process, array_push(&mapped.list));
    array_each(file, &mapped.files) {
        import_log_library(&recorder->imports, file->fd);
    }
}

char *recorder_exec_path(struct recorder *recorder, const char *directory,
                         const char *name)
{
    const struct trace_request *request = recorder->request;

    if (!name || !*name || path_is_self_relative(name)) {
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
        use_log_unreadable(&recorder->log);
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
        use_log_unreadable(&recorder->log);
    } else if (recorder->request->access) {
        use_log_exec(&recorder->log, path);
        use_log_exec(&recorder->log, given ?: path);
    }
}

void recorder_say_once(struct recorder *recorder, const char *format, ...)
{
    AUTO_STRBUF note = {0};

    STRBUF_ADD_VARARGS(&note, format);
    if (strv_add(&recorder->said, note.data)) {
        recorder->request->job.notify("%s", note.data);
    }
}
