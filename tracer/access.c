#include "tracer/access.h"

#include "core/base/file.h"
#include "core/process/proc.h"
#include "core/process/traits.h"
#include "tracer/recorder.h"

#include <fcntl.h>
#include <linux/net.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* clang-format off */
#define HERE NO_ARGUMENT
#define OPENS(way, flags) {WAY_##way, ACCESS_READ, flags, HERE}
#define NAMES(kind, directory, path) {WAY_NAME, ACCESS_##kind, path, directory}
#define REACHES(kind, way, index) {WAY_##way, ACCESS_##kind, index, 0}

static const struct {
    const char *name;
    struct access_step steps[ACCESS_STEP_LIMIT];
} calls[] = {
    {"bind", {REACHES(BIND, ADDRESS, 1)}},
    {"connect", {REACHES(CONNECT, ADDRESS, 1)}},
    {"creat", {OPENS(OPEN, NO_ARGUMENT)}},
    {"link", {NAMES(CREATE, HERE, 0), NAMES(CREATE, HERE, 1)}},
    {"linkat", {NAMES(CREATE, 0, 1), NAMES(CREATE, 2, 3)}},
    {"mkdir", {NAMES(CREATE, HERE, 0)}},
    {"mkdirat", {NAMES(CREATE, 0, 1)}},
    {"mknod", {NAMES(CREATE, HERE, 0)}},
    {"mknodat", {NAMES(CREATE, 0, 1)}},
    {"open", {OPENS(OPEN, 1)}},
    {"openat", {OPENS(OPEN, 2)}},
    {"openat2", {OPENS(OPEN_HOW, 2)}},
    {"rename", {NAMES(REMOVE, HERE, 0), NAMES(CREATE, HERE, 1)}},
    {"renameat", {NAMES(REMOVE, 0, 1), NAMES(CREATE, 2, 3)}},
    {"renameat2", {NAMES(REMOVE, 0, 1), NAMES(CREATE, 2, 3)}},
    {"rmdir", {NAMES(REMOVE, HERE, 0)}},
    {"sendmmsg", {REACHES(CONNECT, MESSAGES, 1)}},
    {"sendmsg", {REACHES(CONNECT, MESSAGE, 1)}},
    {"sendto", {REACHES(CONNECT, ADDRESS, 4)}},
    {"socketcall", {{WAY_PACKED, ACCESS_CONNECT, 1, HERE}}},
    {"symlink", {NAMES(CREATE, HERE, 1)}},
    {"symlinkat", {NAMES(CREATE, 1, 2)}},
    {"truncate", {NAMES(WRITE, HERE, 0)}},
    {"truncate64", {NAMES(WRITE, HERE, 0)}},
    {"unlink", {NAMES(REMOVE, HERE, 0)}},
    {"unlinkat", {NAMES(REMOVE, 0, 1)}},
};
/* clang-format on */

const struct access_step *access_steps(const struct syscall *syscall)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (syscall_is(syscall, calls[i].name)) {
            return calls[i].steps;
        }
    }
    return NULL;
}

const struct syscall *access_packed_call(uint32_t operation)
{
    static const char *const names[] = {
        [SYS_BIND] = "bind",         [SYS_CONNECT] = "connect",
        [SYS_SENDTO] = "sendto",     [SYS_SENDMSG] = "sendmsg",
        [SYS_SENDMMSG] = "sendmmsg",
    };

    return operation < COUNT_OF(names) && names[operation]
               ? syscall_by_name(names[operation])
               : NULL;
}

static void add(struct access_log *log, enum access_kind kind, const char *raw)
{
    AUTO_FREE char *encoded = access_encode(raw);
    AUTO_FREE char *word = access_make(kind, encoded);

    if (log->uses.list.count < ACCESS_USE_LIMIT) {
        word_set_add(&log->uses, word);
    } else if (!word_set_has(&log->uses, word)) {
        words_add(&log->workload->incomplete,
                  "it used more files than a trace can hold");
    }
}

void access_log_unreadable(struct access_log *log)
{
    words_add(&log->workload->incomplete,
              "a path that it used could not be read");
}

bool access_is_own_view(const char *path)
{
    return string_starts(path, "/proc/self/") ||
           string_starts(path, "/proc/thread-self/") ||
           string_starts(path, "/dev/fd/");
}

void access_log_note_streams(struct access_log *log)
{
    AUTO_ARRAY pid_list descriptors = {0};

    proc_list_numbers("/proc/self/fd", &descriptors);
    array_each(descriptor, &descriptors) {
        AUTO_FREE char *link = string_format("/proc/self/fd/%d", *descriptor);
        struct stat file;

        if (fcntl(*descriptor, F_GETFD) == 0 &&
            (fcntl(*descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY &&
            fstat(*descriptor, &file) == 0 && S_ISREG(file.st_mode)) {
            *array_push(&log->streams) = (struct output_stream){
                file_resolve(link, true), file.st_dev, file.st_ino};
        }
    }
}

/* Opening /dev/stdout with O_CREAT does not create the file behind it. The path
 * counts too, since a new file may be given a removed one's inode. */
static bool is_output_stream(const struct access_log *log, const char *path)
{
    struct stat file;

    array_each(stream, &log->streams) {
        if (string_equal(stream->path, path) && stat(path, &file) == 0 &&
            file.st_dev == stream->device && file.st_ino == stream->inode) {
            return true;
        }
    }
    return false;
}

static void log_open(struct access_log *log,
                     const struct access_reading *reading)
{
    static const char deleted[] = " (deleted)";
    uint64_t flags = reading->step->index == NO_ARGUMENT ? O_WRONLY | O_CREAT
                                                         : reading->flags;
    AUTO_FREE char *path = string_copy(reading->base);
    size_t length = strlen(path);

    if (length > strlen(deleted) &&
        string_equal(path + length - strlen(deleted), deleted)) {
        path[length - strlen(deleted)] = '\0';
    }
    /* No rule applies to a bare handle, a pipe or a file in memory. */
    if ((flags & O_PATH) || *path != '/' || string_starts(path, "/memfd:")) {
        return;
    }
    if (S_ISDIR(reading->mode)) {
        add(log, ACCESS_LIST, path);
        return;
    }
    if ((flags & O_ACCMODE) != O_WRONLY) {
        add(log, ACCESS_READ, path);
    }
    if ((flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC)) {
        add(log, ACCESS_WRITE, path);
    }
    if (S_ISREG(reading->mode) &&
        ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) &&
        !is_output_stream(log, path)) {
        add(log, ACCESS_CREATE, path);
    }
}

static void log_name(struct access_log *log, enum access_kind kind,
                     const char *base, const char *name)
{
    if (*name != '/' && !base) {
        access_log_unreadable(log);
        return;
    }
    const char *last = string_basename(name);
    /* These name a descriptor's file, which was logged when it was opened. */
    if (!*name || (access_is_own_view(name) &&
                   string_starts(last - strlen("/fd/"), "/fd/"))) {
        return;
    }
    if (access_is_own_view(name)) {
        access_log_unreadable(log);
        return;
    }
    AUTO_FREE char *joined =
        string_format("%s/%s", *name == '/' ? "" : base, name);
    AUTO_FREE char *path = file_resolve(joined, kind < ACCESS_CREATE);
    AUTO_FREE char *given = access_make(kind, joined);
    AUTO_FREE char *found = access_make(kind, path);
    /* An engine's socket is known by its name, which may be a link's. */
    if (access_is_engine_socket(given) && !access_is_engine_socket(found)) {
        free(path);
        path = file_resolve(joined, false);
    }
    add(log, kind, path);
}

static void log_unix(struct access_log *log,
                     const struct access_reading *reading)
{
    const char *path = reading->bytes + offsetof(struct sockaddr_un, sun_path);
    AUTO_FREE char *word = access_make(ACCESS_UNIX, path);
    bool abstract = !*path;

    if (reading->step->kind == ACCESS_BIND) {
        if (!abstract && reading->result >= 0) {
            log_name(log, ACCESS_CREATE, reading->base, path);
        }
    } else if (abstract && reading->result >= 0) {
        AUTO_FREE char *name = string_format("@%s", path + 1);

        add(log, ACCESS_UNIX, name);
    } else if (!abstract && !recorder_is_nscd_path(path) &&
               (reading->result >= 0 || reading->result == -EAGAIN ||
                access_is_engine_socket(word))) {
        log_name(log, ACCESS_UNIX, reading->base, path);
    }
}

/* A connection that was refused today may be accepted tomorrow. */
static void log_address(struct access_log *log,
                        const struct access_reading *reading)
{
    struct sockaddr_in address = {0};

    memcpy(&address, reading->bytes,
           reading->size < sizeof address ? reading->size : sizeof address);
    if (address.sin_family == AF_UNIX &&
        reading->size > offsetof(struct sockaddr_un, sun_path) + 1) {
        log_unix(log, reading);
    }
    if (address.sin_family != AF_INET && address.sin_family != AF_INET6) {
        return;
    }
    if (!reading->base) {
        access_log_unreadable(log);
        return;
    }
    const char *protocol = string_basename(reading->base);
    bool udp = string_starts(protocol, "UDP");
    AUTO_FREE char *port =
        string_format("%u%s", ntohs(address.sin_port), udp ? "/udp" : "");
    if (udp || strstr(protocol, "TCP")) {
        add(log, reading->step->kind, port);
    }
}

void access_log_reading(struct access_log *log,
                        const struct access_reading *reading)
{
    enum access_way way = reading->step->way;

    if (way >= WAY_ADDRESS && way <= WAY_MESSAGES) {
        if (reading->result != -EBADF && reading->result != -EFAULT) {
            log_address(log, reading);
        }
    } else if (reading->result < 0) {
        return;
    } else if (way == WAY_NAME && reading->size) {
        log_name(log, reading->step->kind, reading->base, reading->bytes);
    } else if (way <= WAY_OPEN_HOW && reading->base) {
        log_open(log, reading);
    } else {
        access_log_unreadable(log);
    }
}

/* The kernel opens each interpreter itself, with no call to show for it. */
void access_log_exec(struct access_log *log, const char *path)
{
    const int deepest = 6;
    AUTO_FREE char *next = string_copy(path);

    for (int depth = 0; next && !access_is_own_view(next) && depth < deepest;
         depth++) {
        AUTO_FREE char *resolved = file_resolve(next, true);

        if (*resolved == '/' && !string_starts(resolved, "/memfd:") &&
            !string_starts(resolved, "/proc/")) {
            add(log, ACCESS_EXEC, resolved);
        }
        free(next);
        next = traits_find_interpreter(resolved);
    }
}

/* What is gone by now had a temporary name, whoever made it. */
static void note_vanished(struct access_log *log, const char *use)
{
    AUTO_FREE char *path = access_decode(access_target(use));
    char *missing = NULL;
    struct stat status;

    while (*path == '/' && !string_starts(path, "/proc/") &&
           !string_starts(path, "/dev/pts") && lstat(path, &status) < 0 &&
           errno == ENOENT) {
        missing = strrchr(path, '/');
        *missing = '\0';
    }
    if (missing) {
        *missing = '/';
        add(log, ACCESS_VANISHED, path);
    }
}

void access_log_finish(struct access_log *log)
{
    const word_list *uses = &log->uses.list;

    for (size_t i = 0, count = uses->count; i < count; i++) {
        if (access_kind(uses->items[i]) != ACCESS_UNIX ||
            !access_is_engine_socket(uses->items[i])) {
            note_vanished(log, uses->items[i]);
        }
    }
    log->workload->uses = word_set_take(&log->uses);
    words_sort(&log->workload->uses);
}

void access_log_done(struct access_log *log)
{
    array_each(stream, &log->streams) {
        free(stream->path);
    }
    free(log->streams.items);
    word_set_done(&log->uses);
}
