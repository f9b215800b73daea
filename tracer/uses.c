#include "tracer/uses.h"

#include "lib/util/file.h"
#include "process/interpreter.h"
#include "tracer/tracer.h"

#include <limits.h>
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
    const struct access_rule making = access_as(use, ACCESS_CREATE);
    struct access_set *uses = &log->workload->uses;

    /* Landlock lets a tool reach a Unix socket that it made itself. */
    if (log->keeps_recent &&
        !(use->kind == ACCESS_UNIX && use_log_has(log, &making))) {
        access_set_push(&log->recent, use);
    }
    if (use_log_has(log, use)) {
        return;
    }
    if (uses->count == ACCESS_USE_LIMIT) {
        strv_add(&log->workload->incomplete,
                 "it used more files than a trace can hold");
        return;
    }
    if (strlen(use->path ?: "") >= PATH_MAX ||
        strlen(use->destination ?: "") >= PATH_MAX) {
        strv_add(&log->workload->incomplete,
                 "it used a path that is longer than a trace can hold");
        return;
    }
    access_set_push(uses, use);
    lookup_add(&log->seen, &uses->items[uses->count - 1], sizeof *use,
               access_compare);
}

void use_log_path(struct use_log *log, enum access_kind kind, const char *path)
{
    AUTO_ACCESS use = access_of_path(kind, path);

    use_log_add(log, &use);
}

void use_log_pair(struct use_log *log, enum access_kind kind, const char *path,
                  const char *destination)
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
    AUTO_FREE char *reason = string_format(
        "a path that it used could not be read%s",
        string_equal(log->workload->backend, backend_names[BACKEND_EBPF])
            ? "; if it was deep or long, trace with --backend ptrace"
            : "");

    strv_add(&log->workload->incomplete, reason);
}

bool path_is_self_relative(const char *path)
{
    return string_starts(path, "/proc/self/") ||
           string_starts(path, "/proc/thread-self/") ||
           string_starts(path, "/dev/fd/");
}

void use_log_note_streams(struct use_log *log)
{
    log->streams = streams_find();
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
        use_log_path(log, kind, path);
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
        use_log_pair(log,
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

    /* Such a file is what programs link by descriptor. */
    if (!path && effect == EFFECT_LINK_FROM && log->unnamed) {
        path = string_copy(log->unnamed);
    }
    if (!path) {
        return;
    }
    use_log_path(log, kinds[effect], path);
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
        use_log_open(log, value);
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
            use_log_path(log, ACCESS_EXEC, resolved);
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
        use_log_path(log, ACCESS_VANISHED, path);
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
    if (log->workload->peers.recorded) {
        use_log_finish_peers(log);
    }
    access_set_sort(uses);
}

void use_log_done(struct use_log *log)
{
    array_each(file, &log->leaving) {
        free(file->path);
    }
    free(log->leaving.items);
    free(log->unnamed);
    streams_done(&log->streams);
    lookup_done(&log->sockets.picked, free);
    strset_done(&log->sockets.abstract);
    lookup_done(&log->sockets.peers, free);
    lookup_done(&log->sockets.asking, free);
    answers_done(&log->answers);
    lookup_done(&log->seen, free);
    access_set_done(&log->recent);
}
