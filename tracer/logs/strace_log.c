/* Replays the calls of an strace log into the trace that a tracer would make.
 */
#include "lib/profile/reach.h"
#include "lib/util/library.h"
#include "tracer/logs/strace_abi.h"
#include "tracer/logs/strace_programs.h"
#include "tracer/logs/strace_values.h"
#include "tracer/recorder.h"
#include "tracer/uses.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum {
    LINES_TO_RECOGNISE = 200,
    NAMES_SHOWN = 6,
};

static const char *const doubts[DOUBT_COUNT] = {
    [DOUBT_FLAGLESS] = "this call never returned, so strace did not show its "
                       "flags; they are taken as none",
    [DOUBT_OVERRUN] = "other text runs into a constant, which may be misread; "
                      "strace -X raw -o FILE leaves no doubt",
};

struct replayed_task {
    const struct strace_program *program; /* NULL if it is unknown */
    bool known;
    bool recording;
    /* Its last open, which a library's mapping follows. */
    const struct strace_call *opened;
    /* A socket that the next call may show to be libc's probe of nscd. */
    const struct strace_call *deferred;
};

struct replay {
    const struct log_request *request;
    const struct strace_calls *calls;
    struct trace *trace;
    struct strace_programs *programs;
    struct replayed_task *tasks;
    struct replayed_task last_parent;
    size_t orphans;
    size_t doubt_lines[DOUBT_COUNT]; /* the first of each kind, or zero */
};

bool strace_log_recognise(const struct strbuf *text)
{
    AUTO_LINES lines = lines_open(text);

    for (size_t left = LINES_TO_RECOGNISE; left > 0; left--) {
        const char *next = lines_next(&lines) ?: "";
        const struct strace_line line = strace_line_parse(next);

        if ((strace_line_is_sound(&line) && syscall_by_name(line.name)) ||
            strace_is_summary(next) ||
            (lines.number == 1 && string_starts(next, "strace: "))) {
            return true;
        }
    }
    return false;
}

static int find_failure(const struct strace_call *call)
{
    int code = strace_call_errno(call);

    return recorder_is_failure(code) ? code : 0;
}

static int note(struct replay *replay, const struct strace_call *call,
                const struct sighting_key *key, struct error *error)
{
    const struct strace_program *program = replay->tasks[call->task].program;
    size_t before = replay->trace->sightings.count;
    struct sighting *sighting =
        trace_note(replay->trace, key, 0, program ? program->path : NULL);

    if (!sighting) {
        error_describe(error, 0, "more than %d distinct calls",
                       TRACE_SIGHTING_LIMIT);
        error_advise(error, "pick one program with --only");
        return -E2BIG;
    }
    if (sighting->failure ||
        (replay->trace->sightings.count > before && !key->nscd_probe &&
         reach_of(&key->pattern) < REACH_OPTIONAL)) {
        sighting->failure = find_failure(call);
    }
    return 0;
}

static int settle_deferred(struct replay *replay, struct replayed_task *task,
                           bool nscd_probe, struct error *error)
{
    const struct strace_call *call = TAKE(task->deferred, NULL);
    struct sighting_key key = {.nscd_probe = nscd_probe};

    if (!call) {
        return 0;
    }
    key.abi = call->abi;
    TRY(strace_call_pattern(call, &key.pattern, error));
    return note(replay, call, &key, error);
}

static bool connects_to_nscd(const struct strace_call *call)
{
    AUTO_FREE char *path = syscall_role(call->syscall) == ROLE_CONNECT
                               ? strace_call_string(call, 1)
                               : NULL;

    return path_is_nscd_socket(path);
}

/* Returns a new string, or NULL if that is not the file it opened last. */
static char *take_opened(struct replayed_task *task, long descriptor)
{
    const struct strace_call *opened = TAKE(task->opened, NULL);

    return opened && opened->result &&
                   strtol(opened->result, NULL, 0) == descriptor
               ? strace_call_string(opened,
                                    !syscall_is(opened->syscall, "open"))
               : NULL;
}

static void note_library(struct replay *replay, const struct strace_call *call,
                         const struct pattern *pattern)
{
    long descriptor = pattern->conditions[2].value & PROT_EXEC
                          ? strace_call_number(call, 4)
                          : -1;

    if (descriptor >= 0) {
        AUTO_FREE char *path =
            take_opened(&replay->tasks[call->task], descriptor);

        strace_programs_add_library(replay->programs, path);
    }
}

static int record(struct replay *replay, const struct strace_call *call,
                  struct error *error)
{
    struct replayed_task *task = &replay->tasks[call->task];
    struct sighting_key key = {call->abi, .nscd_probe = task->deferred &&
                                                        connects_to_nscd(call)};
    int doubt = strace_call_pattern(call, &key.pattern, error);

    TRY(doubt);
    TRY(settle_deferred(replay, task, key.nscd_probe, error));
    if (!replay->doubt_lines[doubt]) {
        replay->doubt_lines[doubt] = call->line;
    }
    replay->programs->workload->calls++;
    enum syscall_role role = syscall_role(key.pattern.syscall);
    if (role == ROLE_SOCKET && pattern_admits(&key.pattern, nscd_socket)) {
        task->deferred = call;
        return 0;
    }
    if (role == ROLE_MMAP) {
        note_library(replay, call, &key.pattern);
    }
    return note(replay, call, &key, error);
}

static void execute(struct replay *replay, const struct strace_call *call)
{
    struct replayed_task *task = &replay->tasks[call->task];
    bool at = syscall_is(call->syscall, "execveat");
    AUTO_FREE char *given = strace_call_string(call, at);

    if (string_equal(given, "/proc/self/exe")) {
        return;
    }
    if (!given || !*given || path_is_self_relative(given)) {
        free(TAKE(given,
                  at ? take_opened(task, strace_call_number(call, 0)) : NULL));
    }
    task->program =
        strace_programs_find(replay->programs, given ?: "(unknown program)");
    task->recording |= task->program->selected;
    if (task->recording) {
        struct workload *workload = replay->programs->workload;

        strace_programs_add(replay->programs, task->program);
        workload->label =
            workload->label
                ?: string_copy(string_basename(task->program->given));
    }
}

/* For a task that no call in the log has made. */
static void adopt(struct replay *replay, const struct strace_call *call)
{
    struct replayed_task *task = &replay->tasks[call->task];
    bool root = replay->calls->tasks.items[call->task].root;

    if (root && strace_call_is_exec(call) && !replay->calls->attached) {
        *task = (struct replayed_task){0};
    } else if (!root && replay->last_parent.known) {
        /* In a pid namespace, clone returns another pid than strace shows. */
        *task = replay->last_parent;
        replay->orphans++;
    } else {
        task->recording = !replay->request->only;
        replay->programs->workload->attached |= task->recording;
        replay->programs->imports.partial |= task->recording;
    }
    task->known = true;
}

static int replay_call(struct replay *replay, const struct strace_call *call,
                       struct error *error)
{
    struct replayed_task *task = &replay->tasks[call->task];

    if (!task->known) {
        adopt(replay, call);
    }
    if (task->recording) {
        TRY(record(replay, call, error));
    }
    if (call->child != NO_TASK) {
        replay->last_parent = (struct replayed_task){
            task->program, true, task->recording, NULL, NULL};
        replay->tasks[call->child].program = task->program;
        replay->tasks[call->child].recording = task->recording;
        replay->tasks[call->child].known = true;
    } else if (strace_call_executed(call)) {
        execute(replay, call);
    } else if (syscall_is(call->syscall, "open") ||
               syscall_is(call->syscall, "openat")) {
        task->opened = call;
    }
    return 0;
}

static int explain_empty(const struct replay *replay, struct error *error)
{
    const struct log_request *request = replay->request;
    const strv *others = &replay->programs->passed_over;
    AUTO_STRBUF names = {0};

    if (replay->calls->summary && replay->calls->list.count == 0) {
        error_describe(error, 0,
                       "%s is a summary from strace -c, which has no arguments",
                       request->path);
        error_advise(error, "run strace -f -o FILE COMMAND, without -c");
    } else if (request->only && !replay->programs->workload->label) {
        strv_join(others, NAMES_SHOWN, &names);
        error_describe(error, 0, "%s does not show %s starting; it shows %s",
                       request->path, request->only,
                       others->count ? names.data : "no execve");
        error_advise(error, "give --only a program that the log executes, by "
                            "its path or its bare name, or leave it out");
    } else {
        error_describe(error, 0, "%s holds no call of the tool", request->path);
        error_advise(error, "check that it starts, and run strace -f -o FILE "
                            "COMMAND, without -e");
    }
    return -ENOENT;
}

static void warn_of_tasks(const struct replay *replay)
{
    const struct log_request *request = replay->request;
    bool running = replay->calls->cut;
    size_t unseen = 0;

    array_each(task, &replay->calls->tasks) {
        unseen += !task->seen;
        running |=
            task->root && !task->ended && !replay->programs->workload->attached;
    }
    if (unseen > replay->orphans) {
        unseen -= replay->orphans;
        request->warn("%s: strace did not follow %zu child%s, whose calls are "
                      "missing; run it with -f, or join the files of -ff with "
                      "strace-log-merge",
                      request->path, unseen,
                      unseen == 1 ? " or thread" : "ren or threads");
    }
    if (replay->orphans && request->only) {
        request->warn("%s: the log does not tell the parent of every process, "
                      "so --only may err; run strace with --decode-pids=pidns",
                      request->path);
    }
    if (running) {
        request->warn("%s: the log ends before the tool does, so its last "
                      "calls are missing",
                      request->path);
    }
}

static void warn_of_limits(const struct replay *replay)
{
    const struct log_request *request = replay->request;
    const struct strace_calls *calls = replay->calls;
    AUTO_FREE char *unread =
        string_format("%s: could not read ", request->path);

    request->warn("%s: an strace log gives no stacks, no files or ports for "
                  "--access, and no calls that -e hid; its machine is taken to "
                  "be %s",
                  request->path, abi_names[ABI_NATIVE]);
    if (calls->foreign) {
        request->warn("%s: line %zu: text that is not strace's is taken for "
                      "the tool's output, on %zu line%s in all; strace -o FILE "
                      "keeps the two apart",
                      request->path, calls->first_foreign, calls->foreign,
                      string_plural(calls->foreign));
    }
    for (size_t i = DOUBT_NONE + 1; i < DOUBT_COUNT; i++) {
        if (replay->doubt_lines[i]) {
            request->warn("%s: line %zu: %s", request->path,
                          replay->doubt_lines[i], doubts[i]);
        }
    }
    strv_notify(request->warn, unread, &replay->programs->unread, NAMES_SHOWN,
                " here to learn the runtime, so the margin may fall short");
}

static int replay_all(struct replay *replay, struct error *error)
{
    const char *path = replay->request->path;

    array_each(call, &replay->calls->list) {
        if (replay_call(replay, call, error) < 0) {
            error_prefix(error, "%s: line %u", path, call->line);
            return -EINVAL;
        }
    }
    for (size_t i = 0; i < replay->calls->tasks.count; i++) {
        if (settle_deferred(replay, &replay->tasks[i], false, error) < 0) {
            error_prefix(error, "%s", path);
            return -E2BIG;
        }
    }
    return replay->trace->sightings.count ? 0 : explain_empty(replay, error);
}

int strace_log_read(const struct log_request *request, struct trace *trace,
                    struct error *error)
{
    AUTO_LINES lines = lines_open(request->text);
    AUTO_STRACE_CALLS calls = {0};
    struct workload *workload = array_push(&trace->workloads);
    AUTO_STRACE_PROGRAMS programs = {
        .request = {.only = request->only, .scan = request->scan},
        .workload = workload};

    TRY(library_load(LIBRARY_ELF, error));
    if (strace_calls_read(&lines, &calls, error) < 0) {
        error_prefix(error, "%s: line %zu", request->path, lines.number);
        return -EINVAL;
    }
    strace_settle_abis(&calls);
    AUTO_FREE struct replayed_task *tasks =
        memory_zeroed(calls.tasks.count + 1, sizeof *tasks);
    struct replay replay = {request, &calls, trace, &programs, .tasks = tasks};
    TRY(replay_all(&replay, error));
    workload->label =
        workload->label ?: string_copy(string_basename(request->path));
    workload->backend = string_copy("strace");
    trace->architecture = ABI_NATIVE;
    trace_sort(trace);
    trace->imports_whole =
        import_log_take(&programs.imports, &programs.request, &trace->imports);
    warn_of_limits(&replay);
    warn_of_tasks(&replay);
    return 0;
}
