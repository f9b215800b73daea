#include "cli/output.h"

#include "cli/cli.h"
#include "lib/profile/profile_json.h"
#include "lib/trace/trace_json.h"
#include "lib/util/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 40,
    NUMBER_LIMIT = 9999,
    /* A form that is not JSON is known by its first line, or by this many
     * bytes if the line is shorter. */
    SIGNATURE_LENGTH = 16,
    DIRFD_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC,
};

/* Opening /dev/stdout again would lose its offset, and fails for a socket. */
static int inherited_fd(const char *name)
{
    if (!name || string_equal(name, "-") || string_equal(name, "/dev/stdout")) {
        return STDOUT_FILENO;
    }
    if (string_starts(name, "/dev/fd/") ||
        string_starts(name, "/proc/self/fd/")) {
        const char *digits = strstr(name, "/fd/") + strlen("/fd/");
        char *end = NULL;
        long fd = strtol(digits, &end, 10);

        return end != digits && !*end && fd <= INT_MAX ? (int)fd : -1;
    }
    return string_equal(name, "/dev/stderr") ? STDERR_FILENO : -1;
}

static char *sibling_path(const char *path, const char *name)
{
    return string_format("%.*s%s", (int)(string_basename(path) - path), path,
                         name);
}

/* realpath would fail on a link to a file that is yet to be made. */
static char *follow_last_link(const char *name)
{
    char *path = string_copy(name);

    for (int depth = 0; depth < LINK_LIMIT; depth++) {
        char target[PATH_MAX] = "";

        if (readlink(path, target, sizeof target - 1) < 0) {
            break;
        }
        AUTO_FREE char *link = path;
        path = sibling_path(*target == '/' ? "" : link, target);
    }
    return path;
}

/* openat2 has a flag for this, but seccomp profiles often refuse that call. */
static int open_parent_nofollow(const char *path)
{
    AUTO_FREE char *parent = sibling_path(path, ".");
    int dirfd = open(*path == '/' ? "/" : ".", DIRFD_FLAGS);

    for (char *rest = parent; rest && dirfd >= 0;) {
        AUTO_CLOSE int above = dirfd;
        const char *name = strsep(&rest, "/");

        dirfd = openat(above, *name ? name : ".", DIRFD_FLAGS | O_NOFOLLOW);
    }
    return dirfd;
}

static bool is_same_file(int fd, int dirfd, const char *name)
{
    struct stat first;
    struct stat second;

    return fstat(fd, &first) == 0 && fstatat(dirfd, name, &second, 0) == 0 &&
           file_same_inode(&first, &second);
}

static bool leads_to(const char *path, int dirfd)
{
    AUTO_CLOSE int reached = open_parent_nofollow(path);

    return is_same_file(reached, dirfd, ".");
}

/* Returns the descriptor of a new file, whose name no workload can guess. */
static int create_temporary(int dirfd, mode_t mode, char **ret_name)
{
    uint32_t salt = 0;

    (void)!getrandom(&salt, sizeof salt, GRND_NONBLOCK);
    *ret_name = string_format(".snug-%d-%08x", getpid(), salt);
    return openat(dirfd, *ret_name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
                  mode);
}

/* Returns the errno with which a rename onto the file is sure to fail, or 0. */
static int find_obstacle(const struct output *output)
{
    struct statx file;
    struct stat dir;

    if (statx(AT_FDCWD, output->path, 0, STATX_UID, &file) < 0 ||
        fstat(output->dirfd, &dir) < 0) {
        return 0;
    }
    if (file.stx_attributes & STATX_ATTR_MOUNT_ROOT) {
        return EBUSY;
    }
    return (dir.st_mode & S_ISVTX) && geteuid() != 0 &&
                   geteuid() != file.stx_uid && geteuid() != dir.st_uid
               ? EPERM
               : 0;
}

static int open_file(struct output *output)
{
    output->path = follow_last_link(output->name);
    AUTO_FREE char *parent = sibling_path(output->path, ".");
    AUTO_FREE char *real = file_resolve(output->path, false);
    AUTO_FREE char *probe = NULL;

    /* Files are stamped by the coarse clock. */
    clock_gettime(CLOCK_REALTIME_COARSE, &output->opened);
    output->dirfd = open(parent, DIRFD_FLAGS);
    if (output->dirfd < 0 ||
        (eaccess(output->name, W_OK) < 0 && errno != ENOENT)) {
        return -1;
    }
    errno = find_obstacle(output);
    if (errno) {
        return -1;
    }
    if (!leads_to(output->path, output->dirfd) &&
        leads_to(real, output->dirfd)) {
        free(output->path);
        output->path = TAKE(real, NULL);
    }
    /* No path may lead there, as in another mount namespace. */
    output->reopenable = leads_to(output->path, output->dirfd);
    /* Permissions do not show that even root cannot make a file in /proc. */
    AUTO_CLOSE int fd = create_temporary(output->dirfd, 0, &probe);
    return fd < 0 ? -1 : unlinkat(output->dirfd, probe, 0);
}

static int open_log(struct output *output)
{
    output->path = string_copy(output->name);
    return output->stream =
               open(output->name, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC,
                    DEFFILEMODE);
}

static int open_output(struct output *output, const char *name,
                       int (*open_regular)(struct output *output),
                       struct error *error)
{
    int fd = inherited_fd(name);
    struct stat status = {.st_mode = S_IFREG};
    int result = -1;

    output->name = string_copy(name ?: "standard output");
    if (fd >= 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
        errno = EBADF;
    } else if (fd >= 0) {
        result = output->stream = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    } else if (stat(output->name, &status) == 0 && !S_ISREG(status.st_mode)) {
        result = output->stream =
            open(output->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else {
        result = open_regular(output);
    }
    return result < 0 ? error_system(error, "cannot write %s", output->name)
                      : 0;
}

int output_open(struct output *output, const char *name, struct error *error)
{
    return open_output(output, name, open_file, error);
}

int output_open_log(struct output *output, const char *name,
                    struct error *error)
{
    /* The command must not inherit it. */
    if (inherited_fd(name) > STDERR_FILENO) {
        (void)fcntl(inherited_fd(name), F_SETFD, FD_CLOEXEC);
    }
    return open_output(output, name, open_log, error);
}

static bool is_made_since(int dirfd, struct timespec start)
{
    struct statx status;

    return statx(dirfd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
           (status.stx_mask & STATX_BTIME) &&
           (ORDER(status.stx_btime.tv_sec, start.tv_sec)
                ?: ORDER(status.stx_btime.tv_nsec, start.tv_nsec)) >= 0;
}

int output_reopen(struct output *output, struct error *error)
{
    if (!output->reopenable) {
        return 0;
    }
    AUTO_CLOSE int dirfd = open_parent_nofollow(output->path);
    if (dirfd < 0 && errno != ENOTDIR) {
        return error_system(error, "cannot write %s", output->name);
    }
    /* A workload can rename a directory that it cannot write to. */
    if (dirfd < 0 || !(is_same_file(dirfd, output->dirfd, ".") ||
                       is_made_since(dirfd, output->opened))) {
        return error_set(error, ENOTDIR,
                         "cannot write %s: a link, a file or an older "
                         "directory has taken the place of its directory",
                         output->name);
    }
    AUTO_FREE char *target = follow_last_link(output->name);
    AUTO_FREE char *parent = sibling_path(target, ".");
    if (!is_same_file(dirfd, AT_FDCWD, parent)) {
        cli_warn("a link on the way to %s has changed, and was not followed",
                 output->name);
        cli_detail("the file is in %s", output->path);
    }
    descriptor_release(&output->dirfd);
    output->dirfd = TAKE(dirfd, -1);
    output->reopenable = false;
    return 0;
}

static bool stat_regular(const struct output *output, struct stat *status)
{
    return output->path &&
           fstatat(output->dirfd, string_basename(output->path), status,
                   AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(status->st_mode);
}

static int open_old(const struct output *output, int flags)
{
    return openat(output->dirfd, string_basename(output->path),
                  flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, DEFFILEMODE);
}

int output_read(const struct output *output, struct strbuf *content,
                struct error *error)
{
    struct stat status;

    errno = 0;
    if (!stat_regular(output, &status) && (!errno || errno == ENOENT)) {
        return 0;
    }
    AUTO_CLOSE int fd = open_old(output, O_RDONLY);
    return fd < 0 ? error_system(error, "cannot read %s", output->name)
                  : file_read_descriptor(fd, output->name, content, error);
}

int output_lock(const struct output *output, struct error *error)
{
    for (;;) {
        /* fs.protected_regular can refuse O_CREAT for a file that exists. */
        AUTO_CLOSE int fd = open_old(output, O_RDWR);

        if (fd < 0 && errno == ENOENT) {
            fd = open_old(output, O_RDWR | O_CREAT);
        }
        if (fd < 0 || flock(fd, LOCK_EX) < 0) {
            return error_system(error, "cannot lock %s", output->name);
        }
        /* Whoever held the lock may have replaced the file. */
        if (is_same_file(fd, output->dirfd, string_basename(output->path))) {
            return TAKE(fd, -1);
        }
    }
}

static enum file_kind kind_of(const struct strbuf *content)
{
    AUTO_JSON *document = NULL;
    AUTO_PROFILE profile = {0};
    struct error ignored;

    if (json_parse(content, "", &document, &ignored) < 0) {
        return FILE_OTHER;
    }
    json_object *format = json_object_object_get(document, "format");
    if (string_equal(json_object_get_string(format), "snug-report")) {
        return FILE_REPORT;
    }
    if (trace_recognise(document)) {
        return FILE_TRACE;
    }
    /* A config.json or a resource holds more than its profile. */
    return profile_is_bare(document) &&
                   profile_read(document, "", notify_nobody, &profile,
                                &ignored) == 0
               ? FILE_PROFILE
               : FILE_OTHER;
}

/* Names a file STEM.N, and returns N, or -1. A hard link leaves no moment
 * without the old name, but not every file system has them. */
static int link_numbered(int dirfd, const char *from, const char *stem)
{
    for (int number = 1; number <= NUMBER_LIMIT; number++) {
        AUTO_FREE char *to = string_format("%s.%d", stem, number);

        if (linkat(dirfd, from, dirfd, to, 0) == 0 ||
            (errno != EEXIST &&
             renameat2(dirfd, from, dirfd, to, RENAME_NOREPLACE) == 0)) {
            return number;
        }
        if (errno != EEXIST) {
            break;
        }
    }
    return -1;
}

/* Whether a manifest differs from the new one in nothing but its spec. */
static bool is_same_resource(const char *old, const char *new, size_t head)
{
    if (strncmp(old, new, head) != 0) {
        return false;
    }
    for (const char *at = old + head - 1; at; at = strpbrk(at + 1, "\r\n")) {
        if (!strchr(" #\r\n", at[1])) {
            return false;
        }
    }
    return true;
}

static bool is_same_form(const struct strbuf *old, const struct strbuf *content)
{
    static const char spec_line[] = "\nspec:\n";
    const char *text = strbuf_string(content);
    const char *spec = strstr(text, spec_line);
    size_t start = MAX(strcspn(text, "\n"), SIGNATURE_LENGTH);

    if (spec && string_starts(text, "apiVersion:")) {
        return is_same_resource(strbuf_string(old), text,
                                (size_t)(spec - text) + strlen(spec_line));
    }
    return MIN(old->length, content->length) >= start &&
           memcmp(strbuf_string(old), text, start) == 0;
}

static int keep_other_kind(const struct output *output, enum file_kind kind,
                           const struct strbuf *content, struct error *error)
{
    static const char *const kinds[] = {
        [FILE_TRACE] = "a trace",
        [FILE_PROFILE] = "a profile",
        [FILE_REPORT] = "a report",
        [FILE_OTHER] = "a file of another kind",
    };
    const char *name = string_basename(output->path);
    AUTO_STRBUF old = {0};
    bool readable = output_read(output, &old, error) == 0;
    enum file_kind found = readable && old.length ? kind_of(&old) : FILE_OTHER;

    if (readable &&
        (!old.length ||
         (kind == FILE_OTHER ? is_same_form(&old, content) : found == kind))) {
        return 0;
    }
    int number = link_numbered(output->dirfd, name, name);
    if (number < 0) {
        return error_system(error, "%s is %s, and cannot be kept as %s.1",
                            output->name, kinds[found], output->path);
    }
    cli_warn("%s is %s, so it is kept as %s.%d", output->name, kinds[found],
             output->path, number);
    return 0;
}

static int fill(int fd, const struct strbuf *content)
{
    return fd < 0 || cli_write(fd, content) < 0 ? -1 : fsync(fd);
}

int output_write(const struct output *output, enum file_kind kind,
                 const struct strbuf *content, struct error *error)
{
    if (!output->path) {
        return cli_write(output->stream, content) < 0
                   ? error_system(error, "cannot write %s", output->name)
                   : 0;
    }
    struct stat old;
    bool replacing = stat_regular(output, &old);
    AUTO_FREE char *temporary = NULL;
    AUTO_CLOSE int fd = create_temporary(
        output->dirfd, replacing ? S_IRUSR | S_IWUSR : DEFFILEMODE, &temporary);

    if (fd >= 0 && replacing) {
        /* Only root can give a file away; for others it becomes their own. */
        (void)!fchown(fd, old.st_uid, old.st_gid);
        (void)fchmod(fd, old.st_mode & ACCESSPERMS);
    }
    int result = fill(fd, content) < 0
                     ? error_system(error, "cannot write %s", output->name)
                     : keep_other_kind(output, kind, content, error);
    if (result == 0 && renameat(output->dirfd, temporary, output->dirfd,
                                string_basename(output->path)) < 0) {
        result = error_system(error, "cannot write %s", output->name);
    }
    (void)unlinkat(output->dirfd, temporary, 0);
    return result;
}

char *output_write_spare(int dirfd, const char *name,
                         const struct strbuf *content)
{
    AUTO_FREE char *temporary = NULL;
    AUTO_CLOSE int fd = create_temporary(dirfd, S_IRUSR | S_IWUSR, &temporary);
    int number =
        fill(fd, content) < 0 ? -1 : link_numbered(dirfd, temporary, name);
    AUTO_FREE char *path =
        string_format("/proc/self/fd/%d/%s.%d", dirfd, name, number);

    (void)unlinkat(dirfd, temporary, 0);
    return number < 0 ? NULL : file_resolve(path, false);
}

void output_done(struct output *output)
{
    free(output->name);
    free(output->path);
    descriptor_release(&output->stream);
    descriptor_release(&output->dirfd);
}
