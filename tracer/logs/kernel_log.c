/* From the kernel's seccomp records to a workload for each program. */
#include "lib/util/json_in.h"
#include "tracer/logs/kernel_record.h"
#include "tracer/logs/lines.h"
#include "tracer/logs/logs.h"

#include <string.h>

enum {
    COMM_BYTES = 15,
    NAMES_SHOWN = 6,
};

struct kept {
    char *program;
    enum abi abi;
    uint32_t number;
};

struct reading {
    const struct log_request *request;
    ARRAY(struct kept) kept;
    struct strset programs; /* of every record, kept or not */
    size_t left_out;
    /* The first line of each kind, or zero. */
    size_t loss_line;
    size_t runtime_line;
};

static void reading_done(struct reading *reading)
{
    array_each(kept, &reading->kept) {
        free(kept->program);
    }
    free(reading->kept.items);
    strset_done(&reading->programs);
}

static bool is_comment(const char *line)
{
    return line[strspn(line, " \t")] == '#';
}

static bool starts_a_log(const char *line)
{
    const char *stamp = text_after(line, "[") ?: "";
    size_t length = strspn(stamp, " 0123456789.");

    return (stamp[length] == ']' && memchr(stamp, '.', length) &&
            stamp[length + 1] == ' ') ||
           text_has_any(line, KEYS(" kernel: ", " msg=audit(", "Linux version ",
                                   "-- No entries --", "-- Journal begins",
                                   "-- Logs begin", "<no matches>"));
}

bool kernel_log_recognise(const struct strbuf *text)
{
    const char *start = strbuf_string(text);

    /* Other JSON than a log's may only quote a record. */
    if (start[strspn(start, " \t\r\n")] == '{') {
        return text_has_any(start,
                            KEYS("\"__CURSOR\"", "\"MESSAGE\"", "\"dmesg\""));
    }
    AUTO_LINES lines = lines_open(text);
    bool first = true;
    for (const char *line; (line = lines_next(&lines));) {
        if (!is_comment(line) && ((TAKE(first, false) && starts_a_log(line)) ||
                                  kernel_record_is_in(line))) {
            return true;
        }
    }
    return false;
}

static bool tells_of_loss(const char *line)
{
    return (strstr(line, "_printk_skb: ") && strstr(line, " suppressed")) ||
           (strstr(line, "Missed ") && strstr(line, " kernel messages")) ||
           text_has_any(line, KEYS("audit_lost=", "audit: rate limit exceeded",
                                   "audit: backlog limit exceeded",
                                   "kauditd hold queue overflow",
                                   "/dev/kmsg buffer overrun"));
}

/* A runtime runs from a sealed copy of itself, or from a mount that is gone by
 * then, and whose path the kernel gives as "/". */
static bool is_runtime(const struct kernel_record *record)
{
    const char *exe = record->exe ?: "";

    return string_starts(record->comm, "runc:[") || string_equal(exe, "/") ||
           string_starts(exe, "/memfd:runc_") ||
           string_starts(exe, "/memfd:crun_") ||
           string_equal(string_basename(exe), "crun");
}

static bool is_selected(const struct kernel_record *record, const char *only)
{
    if (strchr(only, '/')) {
        return string_equal(only, record->exe);
    }
    return (record->exe && string_equal(only, string_basename(record->exe))) ||
           strncmp(only, record->comm, COMM_BYTES) == 0;
}

static int read_record(struct reading *reading, const char *line, size_t number,
                       struct error *error)
{
    const char *only = reading->request->only;
    AUTO_KERNEL_RECORD record = {0};

    TRY(kernel_record_parse(line, &record, error));
    const char *program =
        record.exe && *string_basename(record.exe) ? record.exe : record.comm;
    strset_add(&reading->programs, program);
    if (is_runtime(&record) && !reading->runtime_line) {
        reading->runtime_line = number;
    }
    if (only && !is_selected(&record, only)) {
        reading->left_out++;
        return 0;
    }
    if (reading->kept.count &&
        abis[record.abi].machine != abis[reading->kept.items[0].abi].machine) {
        error_describe(error, 0, "the records are from both x86-64 and arm64");
        error_advise(error, "keep one file for each architecture");
        return -EINVAL;
    }
    *array_push(&reading->kept) =
        (struct kept){string_copy(program), record.abi, record.number};
    return 0;
}

static int compare_programs(const void *a, const void *b)
{
    return strcmp(((const struct kept *)a)->program,
                  ((const struct kept *)b)->program);
}

static int fill_trace(struct reading *reading, struct trace *trace,
                      struct error *error)
{
    struct workload *workload = NULL;

    array_sort(&reading->kept, compare_programs);
    array_each(kept, &reading->kept) {
        struct sighting_key key = {
            .abi = kept->abi,
            .pattern.syscall = syscall_by_number(kept->abi, kept->number)};

        if (!key.pattern.syscall) {
            key.pattern.abi = kept->abi;
            key.pattern.number = kept->number;
        }
        if (!workload || compare_programs(kept - 1, kept)) {
            workload = array_push(&trace->workloads);
            workload->label = string_copy(string_basename(kept->program));
            workload->backend = string_copy("kernel log");
            array_push(&workload->programs)->path = string_copy(kept->program);
        }
        workload->calls++;
        trace->architecture = abis[kept->abi].machine;
        if (trace->workloads.count > TRACE_WORKLOAD_LIMIT ||
            !trace_note(trace, &key, (uint32_t)trace->workloads.count - 1,
                        kept->program)) {
            error_describe(error, 0,
                           "%s has more programs or distinct calls than a "
                           "trace can hold",
                           reading->request->path);
            error_advise(error, "pick one program with --only");
            return -E2BIG;
        }
        /* A record does not say in which stage it was made. */
        workload_list_add(&trace_find(trace, &key)->serving,
                          (uint32_t)trace->workloads.count - 1);
    }
    trace_sort(trace);
    return 0;
}

static int explain_empty(const struct reading *reading, struct error *error)
{
    const struct log_request *request = reading->request;
    AUTO_STRBUF names = {0};

    if (reading->left_out) {
        strv_join(&reading->programs.list, NAMES_SHOWN, &names);
        error_describe(error, 0,
                       "%s has no seccomp record of %s; its records are of %s",
                       request->path, request->only, names.data);
        error_advise(error, "give --only one of those, by its path or its "
                            "bare name");
    } else {
        error_describe(error, 0, "%s has no seccomp record", request->path);
        error_advise(error, "run the tool under a profile from snug gen "
                            "--on-violation log; where auditd runs, the "
                            "records are in ausearch -m SECCOMP, not dmesg");
    }
    return -ENOENT;
}

static void warn_of_programs(const struct reading *reading,
                             const struct trace *trace)
{
    const struct log_request *request = reading->request;
    AUTO_STRV programs = {0};
    AUTO_STRBUF names = {0};

    array_each(workload, &trace->workloads) {
        strv_push(&programs, workload->programs.items[0].path);
    }
    if (programs.count > 1) {
        strv_join(&programs, NAMES_SHOWN, &names);
        request->warn("%s: the records are of %zu programs, %s; --only "
                      "PROGRAM picks one",
                      request->path, programs.count, names.data);
    }
    if (reading->left_out) {
        request->warn("%s: left out %zu record%s of programs other than %s",
                      request->path, reading->left_out,
                      string_plural(reading->left_out), request->only);
    }
    if (reading->runtime_line) {
        request->warn("%s: line %zu: this record is the container runtime's "
                      "own, not the tool's; if the container fails to start, "
                      "check gen's --runtime and --assume-no-new-privileges",
                      request->path, reading->runtime_line);
    }
}

int kernel_log_read(const struct log_request *request, struct trace *trace,
                    struct error *error)
{
    CLEANUP(reading_done) struct reading reading = {.request = request};
    AUTO_LINES lines = lines_open(request->text);

    for (const char *line; (line = lines_next(&lines));) {
        if (is_comment(line)) {
            continue;
        }
        if (!reading.loss_line && tells_of_loss(line)) {
            reading.loss_line = lines.number;
        }
        if (kernel_record_is_in(line) &&
            read_record(&reading, line, lines.number, error) < 0) {
            error_prefix(error, "%s: line %zu", request->path, lines.number);
            return -EINVAL;
        }
    }
    if (reading.loss_line) {
        request->warn("%s: line %zu: the kernel dropped records, so calls may "
                      "be missing; mend and run again until none is logged, "
                      "or collect them with auditd",
                      request->path, reading.loss_line);
    }
    if (reading.kept.count == 0) {
        return explain_empty(&reading, error);
    }
    TRY(fill_trace(&reading, trace, error));
    warn_of_programs(&reading, trace);
    return 0;
}
