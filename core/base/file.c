#include "core/base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINK_DEPTH_LIMIT = 40
};

int file_read_descriptor(int descriptor, const char *path, struct text *out,
                         struct error *error)
{
    char block[16384];

    for (;;) {
        ssize_t got = read(descriptor, block, sizeof block);

        if (got < 0) {
            return error_system(error, "cannot read %s", path);
        }
        text_add_bytes(out, block, (size_t)got);
        if (got == 0) {
            return 0;
        }
        if (out->length > FILE_SIZE_LIMIT) {
            return error_set(error, EFBIG,
                             "%s is larger than the limit of %d MiB", path,
                             FILE_SIZE_LIMIT >> 20);
        }
    }
}

int file_read(const char *path, struct text *out, struct error *error)
{
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    if (descriptor < 0) {
        return error_system(error, "cannot read %s", path);
    }
    return file_read_descriptor(descriptor, path, out, error);
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_same(const char *a, const char *b)
{
    struct stat first;
    struct stat second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 &&
           same_inode(&first, &second);
}

static char *beside(const char *path, const char *name)
{
    return string_format("%.*s%s", (int)(string_basename(path) - path), path,
                         name);
}

/* Unlike realpath, this follows a link whose target does not exist yet. */
static char *follow_links(const char *path)
{
    char *current = string_copy(path);

    for (int depth = 0; depth < LINK_DEPTH_LIMIT; depth++) {
        char target[PATH_MAX] = "";

        if (readlink(current, target, sizeof target - 1) < 0) {
            break;
        }
        char *next =
            target[0] == '/' ? string_copy(target) : beside(current, target);
        free(current);
        current = next;
    }
    return current;
}

/* The descriptor that a path such as /dev/stderr names, or -1. */
static int named_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};

    if (!path || string_equal(path, "-") || string_equal(path, "/dev/stdout")) {
        return STDOUT_FILENO;
    }
    if (string_equal(path, "/dev/stderr")) {
        return STDERR_FILENO;
    }
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *digits = string_basename(path);
        char *end = NULL;
        long number = strtol(digits, &end, 10);

        if (string_starts(path, folders[i]) && end != digits && !*end &&
            number <= INT_MAX) {
            return (int)number;
        }
    }
    return -1;
}

static int write_all(int descriptor, const struct text *content)
{
    for (size_t done = 0; done < content->length;) {
        ssize_t put =
            write(descriptor, content->data + done, content->length - done);

        if (put >= 0) {
            done += (size_t)put;
        } else if (errno == EAGAIN) {
            /* A workload may leave a shared stream non-blocking. */
            (void)poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
        } else if (errno != EINTR) {
            return -1;
        }
    }
    return 0;
}

/* Past RLIMIT_FSIZE, SIGXFSZ would end snug without a word. */
static int write_file(int descriptor, const struct text *content)
{
    struct sigaction before = {0};

    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    int result = write_all(descriptor, content);
    sigaction(SIGXFSZ, &before, NULL);
    return result;
}

static char *name_staged(const char *path)
{
    uint32_t salt = 0;

    (void)!getrandom(&salt, sizeof salt, GRND_NONBLOCK);
    AUTO_FREE char *name = string_format(".snug-%d-%08x", getpid(), salt);
    return beside(path, name);
}

/* Permissions do not show a full disk, nor a directory such as /proc. */
static int try_writing(const char *path, const char *folder)
{
    AUTO_FREE char *staged = name_staged(path);
    AUTO_CLOSE int file =
        open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IWUSR);
    char byte = 0;

    if (file < 0) {
        file = open(staged, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, S_IWUSR);
        if (file < 0 || unlink(staged) < 0) {
            return -1;
        }
    }
    return write_file(file, &(struct text){&byte, 1, 0});
}

/* Why no other file could be renamed to this one, or NULL. */
static const char *find_obstacle(const char *path, const char *folder)
{
    struct statx file;
    struct stat above;

    if (statx(AT_FDCWD, path, 0, STATX_UID, &file) < 0 ||
        stat(folder, &above) < 0) {
        return NULL;
    }
    if (file.stx_attributes & STATX_ATTR_MOUNT_ROOT) {
        return "it is a mount point";
    }
    return (above.st_mode & S_ISVTX) && geteuid() != 0 &&
                   geteuid() != file.stx_uid && geteuid() != above.st_uid
               ? "it is another user's, in a sticky directory"
               : NULL;
}

static int check_replaceable(const struct output *output, struct error *error)
{
    AUTO_FREE char *folder = beside(output->path, ".");

    if (!*string_basename(output->path)) {
        return error_set(error, EINVAL, "cannot write '%s': it names no file",
                         output->name);
    }
    if ((faccessat(AT_FDCWD, output->path, W_OK, AT_EACCESS) < 0 &&
         errno != ENOENT) ||
        try_writing(output->path, folder) < 0) {
        return error_system(error, "cannot write %s", output->name);
    }
    const char *obstacle = find_obstacle(output->path, folder);
    if (obstacle) {
        error_describe(error, 0, "cannot write %s: %s", output->name, obstacle);
        error_advise(error,
                     "snug replaces a file as a whole; give another path");
        return -EBUSY;
    }
    return 0;
}

int output_open(const char *path, struct output *ret_output,
                struct error *error)
{
    struct output output = {path ? path : "standard output", NULL, -1};
    int descriptor = named_descriptor(path);
    struct stat status;

    if (descriptor >= 0 &&
        (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) {
        errno = EBADF;
    } else if (descriptor >= 0) {
        output.stream = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    } else if (stat(output.name, &status) == 0 && !S_ISREG(status.st_mode)) {
        output.stream = open(output.name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else {
        output.path = follow_links(output.name);
    }
    if (!output.path && output.stream < 0) {
        return error_system(error, "cannot write %s", output.name);
    }
    int result = output.path ? check_replaceable(&output, error) : 0;
    if (result < 0) {
        output_done(&output);
        return result;
    }
    *ret_output = output;
    return 0;
}

void output_done(struct output *output)
{
    free(output->path);
    descriptor_release(&output->stream);
    *output = OUTPUT_UNOPENED;
}

static int fill(int descriptor, const char *path, const struct text *content)
{
    struct stat old;

    if (stat(path, &old) == 0) {
        /* Only root can give a file away; for others it becomes their own. */
        (void)!fchown(descriptor, old.st_uid, old.st_gid);
        (void)fchmod(descriptor, old.st_mode & ACCESSPERMS);
    }
    return write_file(descriptor, content) < 0 ? -1 : fsync(descriptor);
}

/* Writes the content under a temporary name. Where the file system allows it,
 * the name appears only when the content is whole. */
static int stage(const char *path, const char *staged,
                 const struct text *content)
{
    AUTO_FREE char *folder = beside(path, ".");
    AUTO_CLOSE int nameless =
        open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);

    if (nameless >= 0) {
        AUTO_FREE char *handle = string_format("/proc/self/fd/%d", nameless);

        TRY(fill(nameless, path, content));
        if (linkat(AT_FDCWD, handle, AT_FDCWD, staged, AT_SYMLINK_FOLLOW) ==
            0) {
            return 0;
        }
    }
    AUTO_CLOSE int named =
        open(staged, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    return named < 0 ? -1 : fill(named, path, content);
}

static int create_exclusively(const char *staged, const char *path)
{
    int result = renameat2(AT_FDCWD, staged, AT_FDCWD, path, RENAME_NOREPLACE);

    return result < 0 && errno != EEXIST ? link(staged, path) : result;
}

static int install(const struct output *output, const struct text *content,
                   int (*move)(const char *, const char *), struct error *error)
{
    AUTO_FREE char *staged = name_staged(output->path);
    int result = 0;

    if (stage(output->path, staged, content) < 0 ||
        move(staged, output->path) < 0) {
        result = error_system(error, "cannot write %s", output->name);
    }
    (void)unlink(staged);
    return result;
}

int output_write(const struct output *output, const struct text *content,
                 struct error *error)
{
    if (output->path) {
        return install(output, content, rename, error);
    }
    if (write_all(output->stream, content) < 0) {
        return error_system(error, "cannot write %s", output->name);
    }
    return 0;
}

/* Returns 1 when done, and 0 if another process got there first. */
static int try_update(const struct output *output, output_update_fn *update,
                      void *context, struct error *error)
{
    AUTO_CLOSE int current = open(output->path, O_RDWR | O_CLOEXEC);
    AUTO_TEXT old = {0};
    AUTO_TEXT fresh = {0};

    if (current < 0 && errno != ENOENT) {
        return error_system(error, "cannot update %s", output->name);
    }
    if (current >= 0) {
        struct stat locked;
        struct stat named;

        if (flock(current, LOCK_EX) < 0 || fstat(current, &locked) < 0) {
            return error_system(error, "cannot lock %s", output->name);
        }
        if (stat(output->path, &named) < 0 || !same_inode(&locked, &named)) {
            return 0;
        }
        TRY(file_read_descriptor(current, output->name, &old, error));
    }
    TRY(update(&old, &fresh, context, error));
    int result = install(output, &fresh,
                         current < 0 ? create_exclusively : rename, error);
    if (result == -EEXIST && current < 0 && access(output->path, F_OK) == 0) {
        return 0;
    }
    return result < 0 ? result : 1;
}

int output_update(const struct output *output, output_update_fn *update,
                  void *context, struct error *error)
{
    int result = 0;

    if (!output->path) {
        return error_set(error, EINVAL,
                         "cannot update %s: it is not a regular file",
                         output->name);
    }
    while (result == 0) {
        result = try_update(output, update, context, error);
    }
    return result < 0 ? result : 0;
}

char *file_resolve(const char *path, bool last_too)
{
    AUTO_FREE char *folder = string_copy(path);
    size_t length = strlen(folder);

    while (length > 1 && folder[length - 1] == '/') {
        folder[--length] = '\0';
    }
    AUTO_FREE char *name = string_copy(string_basename(folder));
    bool dots = string_equal(name, ".") || string_equal(name, "..");
    char *whole = last_too || dots || !*name ? realpath(folder, NULL) : NULL;
    if (whole || !*name || string_equal(folder, ".")) {
        return whole ?: string_copy(path);
    }
    folder[length - strlen(name)] = '\0';
    AUTO_FREE char *above = file_resolve(*folder ? folder : ".", true);
    if (dots) {
        size_t keep = name[1] ? (size_t)(string_basename(above) - above)
                              : strlen(above) + 1;

        return string_format("%.*s", (int)(keep > 1 ? keep - 1 : keep), above);
    }
    return string_format("%s/%s", string_equal(above, "/") ? "" : above, name);
}
