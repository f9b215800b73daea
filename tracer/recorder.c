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

static uint32_t position_in_use(const struct recorder *recorder)
{
    return (uint32_t)(recorder->workload - recorder->trace->workloads.items);
}

static struct import_log *imports_in_use(const struct recorder *recorder)
{
    return &recorder->drafts.items[position_in_use(recorder)].imports;
}

uint32_t recorder_add_workload(struct recorder *recorder)
{
    const struct trace_request *request = recorder->request;
    const char *backend =
        recorder->workload ? recorder->workload->backend : NULL;

    array_push(&recorder->drafts);
    recorder->workload = array_push(&recorder->trace->workloads);
    *recorder->workload =
        (struct workload){.label = string_copy(request->label),
                          .backend = string_copy(backend),
                          .attached = !request->command,
                          .access = request->access};
    recorder->log.workload = recorder->workload;
    return position_in_use(recorder);
}

struct workload *recorder_use_workload(struct recorder *recorder,
                                       uint32_t position)
{
    recorder->workload = &recorder->trace->workloads.items[position];
    recorder->log.workload = recorder->workload;
    return recorder->workload;
}

void recorder_settle_workload(struct recorder *recorder, bool kept,
                              const char *container)
{
    const struct trace_request *request = recorder->request;
    struct workload *workload = recorder->workload;

    recorder->drafts.items[position_in_use(recorder)].dropped = !kept;
    if (container) {
        free(workload->label);
        workload->container = string_copy(container);
        workload->label =
            request->label_given
                ? string_format("%s/%s", container, request->label)
                : string_copy(container);
    }
}

void recorder_note_loss(struct recorder *recorder, const char *format, ...)
{
    AUTO_STRBUF reason = {0};

    STRBUF_ADD_VARARGS(&reason, format);
    array_each(workload, &recorder->trace->workloads) {
        strv_add(&workload->incomplete, reason.data);
    }
}

void recorder_start(struct recorder *recorder,
                    const struct trace_request *request, struct trace *trace)
{
    *recorder = (struct recorder){.request = request, .trace = trace};
    recorder_add_workload(recorder);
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
        error_advise(error, "one that is running already does not count; the "
                            "engine must run on this kernel, and give each "
                            "container a cgroup v2 directory");
    } else {
        error_describe(error, 0, "the command ended before it started");
        *outcome = ended.signal ? ended : *outcome;
    }
    return -ESRCH;
}

/* Drops the workloads that ran no program too, and sorts the trace. */
static void merge_workloads(struct recorder *recorder)
{
    struct trace *trace = recorder->trace;
    AUTO_FREE uint32_t *targets =
        memory_zeroed(recorder->drafts.count, sizeof *targets);

    for (uint32_t i = 0; i < recorder->drafts.count; i++) {
        struct draft *draft = &recorder->drafts.items[i];
        struct workload *workload = &trace->workloads.items[i];

        if (draft->dropped || workload->programs.count == 0) {
            targets[i] = WORKLOAD_DROPPED;
            continue;
        }
        moments_settle(&draft->moments, trace, i);
        workload->imports_whole = import_log_take(
            &draft->imports, recorder->request, &workload->imports);
        targets[i] = i;
        for (uint32_t j = 0; j < i; j++) {
            if (targets[j] == j && string_equal(trace->workloads.items[j].label,
                                                workload->label)) {
                targets[i] = j;
            }
        }
    }
    trace_regroup(trace, targets);
    trace_gather_imports(trace);
    recorder->workload = NULL;
}

int recorder_finish(struct recorder *recorder, struct outcome *outcome,
                    struct error *error)
{
    add_stacks(recorder);
    use_log_finish(&recorder->log);
    if (recorder->workload->peers.partial && !recorder->request->plan) {
        recorder_say_once(
            recorder, "warning: the workload used more addresses or names "
                      "than a trace can hold, so gen cannot learn its hosts");
    }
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
    merge_workloads(recorder);
    array_each(workload, &recorder->trace->workloads) {
        array_sort(&workload->programs, compare_programs);
    }
    if (recorder->trace->workloads.count > 0) {
        return 0;
    }
    return explain_empty(recorder->request, outcome, error);
}

void recorder_done(struct recorder *recorder)
{
    array_each(draft, &recorder->drafts) {
        import_log_done(&draft->imports);
        moments_done(&draft->moments);
    }
    free(recorder->drafts.items);
    use_log_done(&recorder->log);
    strv_done(&recorder->said);
    stack_samples_done(&recorder->samples);
    free(recorder->sampled.items);
}

struct stack_sample *recorder_note(struct recorder *recorder,
                                   const struct sighting_key *key,
                                   enum moment moment, const char *program)
{
    size_t before = recorder->trace->sightings.count;
    struct sighting *sighting =
        trace_note(recorder->trace, key, position_in_use(recorder), program);

    if (!sighting) {
        strv_add(&recorder->workload->incomplete,
                 "it made more distinct calls than a trace can hold");
    } else {
        moments_note(&recorder->drafts.items[position_in_use(recorder)].moments,
                     sighting, position_in_use(recorder), moment);
    }
    /* A command owns the terminal, but a target that was running does not. */
    if (!recorder->request->command) {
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
        import_log_program(imports_in_use(recorder), file, &last->traits);
    } else {
        imports_in_use(recorder)->partial = true;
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
        import_log_library(imports_in_use(recorder), file);
    } else {
        imports_in_use(recorder)->partial = true;
    }
}

void recorder_add_mapped(struct recorder *recorder, pid_t process)
{
    CLEANUP(stack_samples_done) struct stack_samples mapped = {0};

    stack_samples_add_mapped(&mapped, process, array_push(&mapped.list));
    array_each(file, &mapped.files) {
        import_log_library(imports_in_use(recorder), file->fd);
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
