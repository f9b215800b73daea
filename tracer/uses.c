#include "tracer/uses.h"

#include "lib/access/margin.h"
#include "lib/util/file.h"
#include "process/interpreter.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool use_log_has(const struct use_log *log, const struct access_rule *use)
{
    return lookup_find(&log->seen, use, access_compare);
}

void use_log_add(struct use_log *log, const struct access_rule *use)
{
    struct access_set *uses = &log->workload->uses;

    if (use_log_has(log, use)) {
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

    use_log_add(log, &use);
}

static void add_pair(struct use_log *log, enum access_kind kind,
                     const char *path, const char *destination)
{
    AUTO_ACCESS use = access_of_path(kind, path);

    use.destination = string_copy(destination);
    use_log_add(log, &use);
}

bool path_is_engine_socket(const char *path)
{
    /* The slash makes a path of a bare name. */
    AUTO_ACCESS use = {.kind = ACCESS_UNIX, .path = string_format("/%s", path)};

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
    log->streams = streams_find();
}

/* The path counts too, since a new file may be given a removed one's inode. */
static bool is_stream(const struct use_log *log, const char *path,
                      enum access_kind kind)
{
    struct stat file;

    array_each(stream, &log->streams) {
        if ((kind == ACCESS_READ ? stream->reads : stream->writes) &&
            string_equal(stream->path, path) &&
            (stat(path, &file) < 0 ||
             file_same_inode(&file, &stream->status))) {
            return true;
        }
    }
    return false;
}

/* Whether the file was reached through a descriptor that has this right
 * already, and not by its own name. */
static bool is_reopened(const struct use_log *log, const char *name,
                        const char *path, enum access_kind kind)
{
    bool standard = kind == ACCESS_READ ? string_equal(name, "/dev/stdin")
                                        : string_equal(name, "/dev/stdout") ||
                                              string_equal(name, "/dev/stderr");
    bool by_name = !path_is_self_relative(name) &&
                   string_equal(string_basename(name), string_basename(path));

    return standard || (!by_name && is_stream(log, path, kind));
}

static void log_opened(struct use_log *log, const char *name, const char *path,
                       enum access_kind kind)
{
    if (is_reopened(log, name, path, kind)) {
        return;
    }
    add(log, kind, path);
    /* An ioctl opens a new terminal's other end. The first path may be a link
     * to the second. */
    if (string_equal(path, "/dev/ptmx") ||
        string_equal(path, "/dev/pts/ptmx")) {
        add(log, kind, "/dev/ptmx");
        add(log, kind, "/dev/pts");
    }
}

static void log_open(struct use_log *log, const struct operand_value *value)
{
    uint64_t flags = value->operand->index == NO_ARGUMENT ? O_WRONLY | O_CREAT
                                                          : value->flags;
    bool queue = value->operand->effect == EFFECT_QUEUE;
    const char *name = queue ? "" : value->bytes;
    AUTO_FREE char *path = string_copy(queue ? QUEUE_DIRECTORY : value->base);

    path_strip_deleted(path);
    /* No rule applies to a bare handle, a pipe or a file in memory. */
    if ((flags & O_PATH) || *path != '/' || string_starts(path, "/memfd:")) {
        return;
    }
    if (S_ISDIR(value->mode)) {
        add(log, ACCESS_LIST, path);
        return;
    }
    if ((flags & O_ACCMODE) != O_WRONLY) {
        log_opened(log, name, path, ACCESS_READ);
    }
    if ((flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC)) {
        log_opened(log, name, path, ACCESS_WRITE);
    }
    if (string_equal(name, RESOLVER_FILE) && !string_equal(name, path)) {
        add_pair(log, ACCESS_LINK, name, path);
    }
    if (queue || !S_ISREG(value->mode) ||
        !((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) ||
        is_stream(log, path, ACCESS_WRITE) ||
        is_reopened(log, name, path, ACCESS_WRITE)) {
        return;
    }
    add(log, ACCESS_CREATE, path);
    /* Such a file is never there at the start, for a rule to bind to. */
    if (flags & O_EXCL) {
        add(log, ACCESS_VANISHED, path);
    }
}

/* Returns a new string, or NULL if there is nothing to log. */
static char *resolve_name(struct use_log *log, enum access_kind kind,
                          const char *base, const char *name)
{
    if (*name != '/' && !base) {
        use_log_unreadable(log);
        return NULL;
    }
    const char *last = string_basename(name);
    /* These name a descriptor's file, which was logged when it was opened. */
    if (!*name || (path_is_self_relative(name) &&
                   string_starts(last - strlen("/fd/"), "/fd/"))) {
        return NULL;
    }
    if (path_is_self_relative(name)) {
        use_log_unreadable(log);
        return NULL;
    }
    AUTO_FREE char *joined =
        string_format("%s/%s", *name == '/' ? "" : base, name);
    AUTO_FREE char *path = file_resolve(joined, kind < ACCESS_CREATE);

    /* An engine's socket is known by its name, which may be a link's. */
    if (kind == ACCESS_UNIX && path_is_engine_socket(joined) &&
        !path_is_engine_socket(path)) {
        return file_resolve(joined, false);
    }
    return TAKE(path, NULL);
}

void use_log_name(struct use_log *log, enum access_kind kind, const char *base,
                  const char *name)
{
    AUTO_FREE char *path = resolve_name(log, kind, base, name);

    if (path) {
        add(log, kind, path);
    }
}

static void log_move(struct use_log *log, const char *from, const char *to)
{
    AUTO_ACCESS source = access_of_path(ACCESS_WRITE, from);
    AUTO_ACCESS target = access_of_path(ACCESS_WRITE, to);
    struct stat moved;

    access_go_up(&source);
    access_go_up(&target);
    /* What is gone already may have been a directory, which needs more. */
    if (!string_equal(source.path, target.path)) {
        add_pair(log,
                 lstat(to, &moved) == 0 && !S_ISDIR(moved.st_mode)
                     ? ACCESS_MOVE
                     : ACCESS_MOVE_TREE,
                 from, *target.path ? target.path : "/");
    }
}

/* Another task's operand may come between the two of one call. Returns a new
 * string, or NULL. */
static char *take_leaving(struct use_log *log, uint32_t task)
{
    array_each(file, &log->leaving) {
        if (file->task == task) {
            char *path = file->path;

            *file = log->leaving.items[--log->leaving.count];
            return path;
        }
    }
    return NULL;
}

static void log_path(struct use_log *log, const struct operand_value *value)
{
    static const enum access_kind kinds[] = {
        [EFFECT_CREATE] = ACCESS_CREATE,
        [EFFECT_REMOVE] = ACCESS_REMOVE,
        [EFFECT_WRITE] = ACCESS_WRITE,
        [EFFECT_MOVE_FROM] = ACCESS_REMOVE,
        [EFFECT_LINK_FROM] = ACCESS_CREATE,
        [EFFECT_MOVE_TO] = ACCESS_CREATE,
        [EFFECT_MOVE_OR_SWAP] = ACCESS_CREATE,
    };
    enum operand_effect effect = value->operand->effect;
    uint32_t task = (uint32_t)(value->flags >> 32);
    AUTO_FREE char *from = take_leaving(log, task);
    AUTO_FREE char *path =
        resolve_name(log, kinds[effect], value->base, value->bytes);

    if (!path) {
        return;
    }
    add(log, kinds[effect], path);
    if (effect == EFFECT_MOVE_FROM || effect == EFFECT_LINK_FROM) {
        *array_push(&log->leaving) =
            (struct leaving_file){task, TAKE(path, NULL)};
    } else if (from &&
               (effect == EFFECT_MOVE_TO || effect == EFFECT_MOVE_OR_SWAP)) {
        log_move(log, from, path);
        if (effect == EFFECT_MOVE_OR_SWAP && (value->flags & RENAME_EXCHANGE)) {
            log_move(log, path, from);
        }
    }
}

void use_log_operand(struct use_log *log, const struct operand_value *value)
{
    enum operand_kind kind = value->operand->kind;

    if (kind >= OPERAND_ADDRESS && kind <= OPERAND_MESSAGES) {
        use_log_address(log, value);
    } else if (value->result < 0) {
        return;
    } else if (kind == OPERAND_PATH && value->size) {
        log_path(log, value);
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
           !string_starts(path, "/dev/pts") &&
           !string_equal(path, QUEUE_DIRECTORY) && lstat(path, &status) < 0 &&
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
    array_each(file, &log->leaving) {
        free(file->path);
    }
    free(log->leaving.items);
    streams_done(&log->streams);
    lookup_done(&log->sockets.picked, free);
    strset_done(&log->sockets.abstract);
    lookup_done(&log->seen, free);
}
