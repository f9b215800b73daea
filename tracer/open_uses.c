/* From an opened file to its uses. */
#include "lib/access/margin.h"
#include "lib/util/file.h"
#include "tracer/uses.h"

#include <fcntl.h>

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
    use_log_path(log, kind, path);
    /* An ioctl opens a new terminal's other end. The first path may be a link
     * to the second. */
    if (string_equal(path, "/dev/ptmx") ||
        string_equal(path, "/dev/pts/ptmx")) {
        use_log_path(log, kind, "/dev/ptmx");
        use_log_path(log, kind, "/dev/pts");
    }
}

static void log_creation(struct use_log *log, const char *path, uint64_t flags)
{
    bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;

    if (unnamed) {
        free(log->unnamed);
        log->unnamed = string_copy(path);
    }
    if (unnamed || (flags & O_CREAT)) {
        use_log_path(log, ACCESS_CREATE, path);
    }
    /* Such a file is never there at the start, for a rule to bind to. */
    if ((flags & O_CREAT) && (flags & O_EXCL)) {
        use_log_path(log, ACCESS_VANISHED, path);
    }
}

void use_log_open(struct use_log *log, const struct operand_value *value)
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
        use_log_path(log, ACCESS_LIST, path);
        return;
    }
    if ((flags & O_ACCMODE) != O_WRONLY) {
        log_opened(log, name, path, ACCESS_READ);
    }
    if ((flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC)) {
        log_opened(log, name, path, ACCESS_WRITE);
    }
    if (string_equal(name, RESOLVER_FILE) && !string_equal(name, path)) {
        use_log_pair(log, ACCESS_LINK, name, path);
    }
    if (!queue && S_ISREG(value->mode) && !is_stream(log, path, ACCESS_WRITE) &&
        !is_reopened(log, name, path, ACCESS_WRITE)) {
        log_creation(log, path, flags);
    }
}
