#include "tracer/imports.h"

#include "lib/syscall/notation.h"
#include "lib/trace/trait.h"
#include "process/linkage.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SCAN_LIMIT = 32,
    NAME_BYTES = 32, /* enough for every function that makes a call */
};

struct row {
    const char *names;
    const char *with_glibc;
    const char *with_musl;
};

static const struct row rows[] = {
#define FUNCTIONS(list, ...) {.names = list, .with_glibc = __VA_ARGS__},
#include "tracer/imports.def"
#undef FUNCTIONS
};

struct function {
    char name[NAME_BYTES];
    const struct row *row;
};

struct reading {
    struct import_log *log;
    bool musl;
};

static int compare_functions(const void *a, const void *b)
{
    return strcmp(((const struct function *)a)->name,
                  ((const struct function *)b)->name);
}

static void index_functions(struct lookup *functions)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        for (const char *at = rows[i].names; *at; at += strspn(at, " ")) {
            struct function function = {.row = &rows[i]};
            size_t length = strcspn(at, " ");

            memcpy(function.name, at, length);
            lookup_add(functions, &function, sizeof function,
                       compare_functions);
            at += length;
        }
    }
}

/* Returns whether the name is that of a function which makes calls. */
static bool add_function(const struct reading *reading, const char *name,
                         size_t length)
{
    struct function probe = {0};
    AUTO_ARRAY pattern_list patterns = {0};
    struct error ignored;

    memcpy(probe.name, name, length);
    const struct function *found =
        lookup_find(&reading->log->functions, &probe, compare_functions);
    if (found) {
        const struct row *row = found->row;

        notation_parse_list(reading->musl && row->with_musl ? row->with_musl
                                                            : row->with_glibc,
                            &patterns, &ignored);
    } else if (syscall_by_name(probe.name)) {
        array_push(&patterns)->syscall = syscall_by_name(probe.name);
    }
    array_each(pattern, &patterns) {
        AUTO_STRBUF call = {0};

        notation_format(pattern, &call);
        strset_add(&reading->log->calls, call.data);
    }
    return patterns.count > 0;
}

/* glibc has __pread64_chk and __open64_2 for pread and open. */
static void add_import(const struct reading *reading, const char *name)
{
    static const char *const suffixes[] = {"_chk", "_2", "64"};
    size_t length = strnlen(name, NAME_BYTES);

    if (length == NAME_BYTES) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        size_t cut = strlen(suffixes[i]);

        if (length > cut && !memcmp(name + length - cut, suffixes[i], cut)) {
            length -= cut;
        }
    }
    if (!add_function(reading, name, length) && length > 2 &&
        string_starts(name, "__")) {
        add_function(reading, name + 2, length - 2);
    }
}

struct file_key {
    dev_t device;
    ino_t inode;
    struct timespec changed; /* a build may reuse an inode */
};

static int compare_files(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct file_key));
}

static bool is_new_file(struct import_log *log, int fd)
{
    struct stat file;

    if (fstat(fd, &file) < 0) {
        return false;
    }
    const struct file_key key = {file.st_dev, file.st_ino, file.st_ctim};
    return !lookup_find(&log->files, &key, compare_files) &&
           lookup_add(&log->files, &key, sizeof key, compare_files);
}

/* Returns whether the file needs any library. */
static bool read_imports(struct import_log *log, int fd)
{
    CLEANUP(linkage_done) struct linkage linkage = {0};

    if (!log->functions.tree) {
        index_functions(&log->functions);
    }
    linkage_read(fd, &linkage);
    array_each(name, &linkage.imports) {
        add_import(&(struct reading){log, linkage.musl}, *name);
    }
    return linkage.dynamic;
}

void import_log_program(struct import_log *log, int fd, const strv *traits)
{
    /* Go makes its own calls, even beside a libc. */
    if (!is_new_file(log, fd) ||
        (read_imports(log, fd) &&
         !strv_contains(traits, trait_names[TRAIT_GO]))) {
        return;
    }
    if (log->unscanned.count == SCAN_LIMIT) {
        log->partial = true;
    } else {
        *array_push(&log->unscanned) = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    }
}

void import_log_library(struct import_log *log, int fd)
{
    if (is_new_file(log, fd)) {
        read_imports(log, fd);
    }
}

bool import_log_take(struct import_log *log,
                     const struct trace_request *request, strv *ret_imports)
{
    array_each(program, &log->unscanned) {
        AUTO_FREE char *link = string_format("/proc/self/fd/%d", *program);
        struct error ignored;

        log->partial |=
            !request->scan || request->scan(link, &log->calls, &ignored) < 0;
    }
    *ret_imports = strset_take(&log->calls);
    strv_sort(ret_imports);
    return !log->partial;
}

void import_log_done(struct import_log *log)
{
    array_each(program, &log->unscanned) {
        descriptor_release(program);
    }
    free(log->unscanned.items);
    strset_done(&log->calls);
    lookup_done(&log->functions, free);
    lookup_done(&log->files, free);
}
