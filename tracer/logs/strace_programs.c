#include "tracer/logs/strace_programs.h"

#include "process/interpreter.h"
#include "process/proc.h"
#include "process/traits.h"
#include "tracer/recorder.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    SCRIPT_DEPTH = 4 /* the kernel's limit */
};

static void release_program(void *record)
{
    struct strace_program *program = record;

    free(program->given);
    free(program->path);
    free(program);
}

void strace_programs_done(struct strace_programs *programs)
{
    lookup_done(&programs->given, release_program);
    strset_done(&programs->paths);
    strset_done(&programs->libraries);
    strv_done(&programs->unread);
    strv_done(&programs->passed_over);
    import_log_done(&programs->imports);
}

/* A log can name any path. Files in /proc, which reading may change, have no
 * size. */
static int open_file(const char *path)
{
    AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
    struct stat status;

    return handle >= 0 && fstat(handle, &status) == 0 && status.st_size > 0
               ? proc_reopen_regular(handle)
               : -1;
}

static bool is_script(const char *path)
{
    AUTO_CLOSE int file = open_file(path);
    char start[3] = "";

    return file >= 0 && pread(file, start, 2, 0) == 2 &&
           string_equal(start, "#!");
}

static char *find_executable(const char *given)
{
    AUTO_FREE char *path = string_copy(given);

    for (int depth = 0; depth < SCRIPT_DEPTH && is_script(path); depth++) {
        char *interpreter = interpreter_find(path) ?: string_copy(path);

        free(TAKE(path, interpreter));
    }
    return realpath(path, NULL) ?: TAKE(path, NULL);
}

static int compare_given(const void *a, const void *b)
{
    return strcmp(((const struct strace_program *)a)->given,
                  ((const struct strace_program *)b)->given);
}

const struct strace_program *
strace_programs_find(struct strace_programs *programs, const char *given)
{
    const struct recorder recorder = {.request = &programs->request};
    const struct strace_program probe = {.given = (char *)given};
    struct strace_program *program =
        lookup_add(&programs->given, &probe, sizeof probe, compare_given);

    if (!program->path) {
        program->given = string_copy(given);
        program->path = find_executable(given);
        program->selected = strlen(given) < PATH_MAX &&
                            recorder_selects(&recorder, program->path, given);
        if (!program->selected) {
            strv_push(&programs->passed_over, given);
        }
    }
    return program;
}

void strace_programs_add(struct strace_programs *programs,
                         const struct strace_program *program)
{
    struct workload *workload = programs->workload;

    if (!strset_add(&programs->paths, program->path)) {
        return;
    }
    /* The last entry takes the traits of every program past the limit. */
    size_t count = workload->programs.count;
    if (count < TRACE_PROGRAM_LIMIT) {
        array_push(&workload->programs)->path =
            string_copy(count < TRACE_PROGRAM_LIMIT - 1 ? program->path
                                                        : "(other programs)");
    }
    strv *traits =
        &workload->programs.items[workload->programs.count - 1].traits;
    AUTO_CLOSE int file = open_file(program->path);
    if (file >= 0) {
        traits_read(file, traits);
        import_log_program(&programs->imports, file, traits);
    } else {
        programs->imports.partial = true;
        strv_push(&programs->unread, program->path);
    }
}

void strace_programs_add_library(struct strace_programs *programs,
                                 const char *path)
{
    if (path && !strset_add(&programs->libraries, path)) {
        return;
    }
    AUTO_CLOSE int file = path ? open_file(path) : -1;
    if (file >= 0) {
        import_log_library(&programs->imports, file);
    } else {
        programs->imports.partial = true;
    }
}
