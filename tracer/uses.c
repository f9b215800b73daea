#include "tracer/uses.h"

#include "lib/util/file.h"
#include "process/interpreter.h"
#include "process/proc.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const enum access_kind effect_kinds[] = {
    [EFFECT_CREATE] = ACCESS_CREATE, [EFFECT_REMOVE] = ACCESS_REMOVE,
    [EFFECT_WRITE] = ACCESS_WRITE,   [EFFECT_CONNECT] = ACCESS_CONNECT,
    [EFFECT_BIND] = ACCESS_BIND,
};

static void add_use(struct use_log *log, const struct access_rule *use)
{
    struct access_set *uses = &log->workload->uses;

    if (lookup_find(&log->seen, use, access_compare)) {
        return;
    }
    if (uses->count == ACCESS_USE_LIMIT) {
        strv_add(&log->workload->incomplete,
                 "it used more files than a trace can hold");
        return;
    }
    access_set_push(uses, use);
    lookup_add(&log->seen, &uses->items[uses->count - 1], sizeof *use,
               access_compare);
}

static void add(struct use_log *log, enum access_kind kind, const char *path)
{
    AUTO_ACCESS use = access_of_path(kind, path);

    add_use(log, &use);
}

static bool is_engine_socket(enum access_kind kind, const char *path)
{
    /* The slash makes a path of a bare name. */
    AUTO_ACCESS use = {.kind = kind, .path = string_format("/%s", path)};

    return access_is_engine_socket(&use);
}

void use_log_unreadable(struct use_log *log)
{
    strv_add(&log->workload->incomplete,
             "a path that it used could not be read");
}

bool path_is_self_relative(const char *path)
{
    return string_starts(path, "/proc/self/") ||
           string_starts(path, "/proc/thread-self/") ||
           string_starts(path, "/dev/fd/");
}

bool path_is_nscd_socket(const char *path)
{
    return string_equal(path, "/var/run/nscd/socket") ||
           string_equal(path, "/run/nscd/socket");
}

void use_log_note_streams(struct use_log *log)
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
static bool is_output_stream(const struct use_log *log, const char *path)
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

static void log_open(struct use_log *log, const struct operand_value *value)
{
    static const char deleted[] = " (deleted)";
    uint64_t flags = value->operand->index == NO_ARGUMENT ? O_WRONLY | O_CREAT
                                                          : value->flags;
    AUTO_FREE char *path = string_copy(value->base);
    size_t length = strlen(path);

    if (length > strlen(deleted) &&
        string_equal(path + length - strlen(deleted), deleted)) {
        path[length - strlen(deleted)] = '\0';
    }
    /* No rule applies to a bare handle, a pipe or a file in memory. */
    if ((flags & O_PATH) || *path != '/' || string_starts(path, "/memfd:")) {
        return;
    }
    if (S_ISDIR(value->mode)) {
        add(log, ACCESS_LIST, path);
        return;
    }
    if ((flags & O_ACCMODE) != O_WRONLY) {
        add(log, ACCESS_READ, path);
    }
    if ((flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC)) {
        add(log, ACCESS_WRITE, path);
    }
    if (S_ISREG(value->mode) &&
        ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) &&
        !is_output_stream(log, path)) {
        add(log, ACCESS_CREATE, path);
    }
}

static void log_name(struct use_log *log, enum access_kind kind,
                     const char *base, const char *name)
{
    if (*name != '/' && !base) {
        use_log_unreadable(log);
        return;
    }
    const char *last = string_basename(name);
    /* These name a descriptor's file, which was logged when it was opened. */
    if (!*name || (path_is_self_relative(name) &&
                   string_starts(last - strlen("/fd/"), "/fd/"))) {
        return;
    }
    if (path_is_self_relative(name)) {
        use_log_unreadable(log);
        return;
    }
    AUTO_FREE char *joined =
        string_format("%s/%s", *name == '/' ? "" : base, name);
    AUTO_FREE char *path = file_resolve(joined, kind < ACCESS_CREATE);

    /* An engine's socket is known by its name, which may be a link's. */
    if (is_engine_socket(kind, joined) && !is_engine_socket(kind, path)) {
        free(path);
        path = file_resolve(joined, false);
    }
    add(log, kind, path);
}

static void log_unix(struct use_log *log, const struct operand_value *value)
{
    const char *path = value->bytes + offsetof(struct sockaddr_un, sun_path);
    bool abstract = !*path;

    if (value->operand->effect == EFFECT_BIND) {
        if (!abstract && value->result >= 0) {
            log_name(log, ACCESS_CREATE, value->base, path);
        }
    } else if (abstract && value->result >= 0) {
        AUTO_ACCESS use = {.kind = ACCESS_UNIX,
                           .base = BASE_ABSTRACT,
                           .path = string_copy(path + 1)};

        add_use(log, &use);
    } else if (!abstract && !path_is_nscd_socket(path) &&
               (value->result >= 0 || value->result == -EAGAIN ||
                is_engine_socket(ACCESS_UNIX, path))) {
        log_name(log, ACCESS_UNIX, value->base, path);
    }
}

/* Logs a port even if the call failed, since another run may be accepted. */
static void log_address(struct use_log *log, const struct operand_value *value)
{
    struct sockaddr_in address = {0};

    memcpy(&address, value->bytes,
           value->size < sizeof address ? value->size : sizeof address);
    if (address.sin_family == AF_UNIX &&
        value->size > offsetof(struct sockaddr_un, sun_path) + 1) {
        log_unix(log, value);
    }
    if (address.sin_family != AF_INET && address.sin_family != AF_INET6) {
        return;
    }
    if (!value->base) {
        use_log_unreadable(log);
        return;
    }
    const char *protocol = string_basename(value->base);
    bool udp = string_starts(protocol, "UDP");
    AUTO_ACCESS use = access_of_port(effect_kinds[value->operand->effect],
                                     ntohs(address.sin_port),
                                     udp ? IPPROTO_UDP : IPPROTO_TCP);
    if (udp || strstr(protocol, "TCP")) {
        add_use(log, &use);
    }
}

void use_log_operand(struct use_log *log, const struct operand_value *value)
{
    enum operand_kind kind = value->operand->kind;

    if (kind >= OPERAND_ADDRESS && kind <= OPERAND_MESSAGES) {
        if (value->result != -EBADF && value->result != -EFAULT) {
            log_address(log, value);
        }
    } else if (value->result < 0) {
        return;
    } else if (kind == OPERAND_PATH && value->size) {
        log_name(log, effect_kinds[value->operand->effect], value->base,
                 value->bytes);
    } else if (kind <= OPERAND_OPEN_HOW && value->base) {
        log_open(log, value);
    } else {
        use_log_unreadable(log);
    }
}

/* The kernel opens each interpreter itself, with no call to show for it. */
void use_log_exec(struct use_log *log, const char *path)
{
    const int deepest = 6;
    AUTO_FREE char *next = string_copy(path);

    for (int depth = 0; next && !path_is_self_relative(next) && depth < deepest;
         depth++) {
        AUTO_FREE char *resolved = file_resolve(next, true);

        if (*resolved == '/' && !string_starts(resolved, "/memfd:") &&
            !string_starts(resolved, "/proc/")) {
            add(log, ACCESS_EXEC, resolved);
        }
        free(next);
        next = interpreter_find(resolved);
    }
}

/* Notes the first component of a used path that no longer exists. It was a
 * temporary name, whoever made it. */
static void note_vanished(struct use_log *log, const char *used)
{
    AUTO_FREE char *path = string_copy(used);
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

void use_log_finish(struct use_log *log)
{
    struct access_set *uses = &log->workload->uses;

    for (size_t i = 0, count = uses->count; i < count; i++) {
        if (uses->items[i].base == BASE_ROOT &&
            !access_is_engine_socket(&uses->items[i])) {
            note_vanished(log, uses->items[i].path);
        }
    }
    access_set_sort(uses);
}

void use_log_done(struct use_log *log)
{
    array_each(stream, &log->streams) {
        free(stream->path);
    }
    free(log->streams.items);
    lookup_done(&log->seen, free);
}
