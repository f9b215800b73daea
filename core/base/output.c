#include "core/base/output.h"

#include "core/base/file.h"
#include "core/base/folder.h"
#include "core/base/output_parts.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

static int reach_folder(const struct output *output)
{
    return output->folder < 0 ? folder_open(output->path)
                              : fcntl(output->folder, F_DUPFD_CLOEXEC, 0);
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

static char *name_staged(void)
{
    uint32_t salt = 0;

    (void)!getrandom(&salt, sizeof salt, GRND_NONBLOCK);
    return string_format(".snug-%d-%08x", getpid(), salt);
}

static int create_nameless(int folder)
{
    return openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
}

static int create_named(int folder, const char *name)
{
    return openat(folder, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
                  DEFFILEMODE);
}

/* Permissions do not show a full disk, nor a directory such as /proc. */
static int try_writing(int folder)
{
    AUTO_FREE char *staged = name_staged();
    AUTO_CLOSE int file = create_nameless(folder);
    char byte = 0;

    if (file < 0) {
        file = create_named(folder, staged);
        if (file < 0 || unlinkat(folder, staged, 0) < 0) {
            return -1;
        }
    }
    return write_file(file, &(struct text){&byte, 1, 0});
}

/* Why no other file could be renamed to this one, or NULL. */
static const char *find_obstacle(int folder, const char *name)
{
    struct statx file;
    struct stat above;

    if (statx(folder, name, 0, STATX_UID, &file) < 0 ||
        fstat(folder, &above) < 0) {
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
    const char *name = string_basename(output->path);
    AUTO_CLOSE int folder = reach_folder(output);

    if (!*name) {
        return error_set(error, EINVAL, "cannot write '%s': it names no file",
                         output->name);
    }
    if (folder < 0 ||
        (faccessat(folder, name, W_OK, AT_EACCESS) < 0 && errno != ENOENT) ||
        try_writing(folder) < 0) {
        return error_system(error, "cannot write %s", output->name);
    }
    const char *obstacle = find_obstacle(folder, name);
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
    struct output output = {
        .name = path ? path : "standard output", .stream = -1, .folder = -1};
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
        output.target = folder_follow_last(output.name);
        output.path = folder_locate(output.target, &output.folder);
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

void output_follow_own_links(struct output *output)
{
    if (!output->path || !folder_way_is_trusted(output->target)) {
        return;
    }
    free(output->path);
    descriptor_release(&output->folder);
    output->path = folder_locate(output->target, &output->folder);
}

bool output_has_strayed(const struct output *output)
{
    if (!output->path) {
        return false;
    }
    AUTO_FREE char *target = folder_follow_last(output->name);
    AUTO_CLOSE int named = folder_follow(target);
    AUTO_CLOSE int written = reach_folder(output);

    return !folder_same(named, written) ||
           !string_equal(string_basename(target),
                         string_basename(output->path));
}

void output_done(struct output *output)
{
    free(output->path);
    free(output->target);
    descriptor_release(&output->stream);
    descriptor_release(&output->folder);
    *output = OUTPUT_UNOPENED;
}

static int fill(const struct site *site, int descriptor,
                const struct text *content)
{
    struct stat old;

    if (site->model &&
        fstatat(site->folder, site->model, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(old.st_mode)) {
        /* Only root can give a file away; for others it becomes their own. */
        (void)!fchown(descriptor, old.st_uid, old.st_gid);
        (void)fchmod(descriptor, old.st_mode & ACCESSPERMS);
    }
    if (!site->model && fchmod(descriptor, S_IRUSR | S_IWUSR) < 0) {
        return -1;
    }
    return write_file(descriptor, content) < 0 ? -1 : fsync(descriptor);
}

/* Writes the content under a temporary name. Where the file system allows it,
 * the name appears only when the content is whole. */
static int stage(const struct site *site, const char *staged,
                 const struct text *content)
{
    AUTO_CLOSE int nameless = create_nameless(site->folder);

    if (nameless >= 0) {
        AUTO_FREE char *handle = string_format("/proc/self/fd/%d", nameless);

        TRY(fill(site, nameless, content));
        if (linkat(AT_FDCWD, handle, site->folder, staged, AT_SYMLINK_FOLLOW) ==
            0) {
            return 0;
        }
    }
    AUTO_CLOSE int named = create_named(site->folder, staged);
    return named < 0 ? -1 : fill(site, named, content);
}

int site_move(int folder, const char *from, const char *to, bool replacing)
{
    if (replacing) {
        return renameat(folder, from, folder, to);
    }
    int result = renameat2(folder, from, folder, to, RENAME_NOREPLACE);
    return result < 0 && errno != EEXIST ? linkat(folder, from, folder, to, 0)
                                         : result;
}

int site_install(const struct site *site, const struct text *content,
                 bool replacing, struct error *error)
{
    AUTO_FREE char *staged = name_staged();
    int result = 0;

    if (stage(site, staged, content) < 0) {
        result = error_system(error, "cannot write %s", site->output->name);
    } else if (site->when_staged) {
        result = site->when_staged(site, error);
    }
    if (result == 0 &&
        site_move(site->folder, staged, site->name, replacing) < 0) {
        result = error_system(error, "cannot write %s", site->output->name);
    }
    (void)unlinkat(site->folder, staged, 0);
    return result;
}

void site_done(struct site *site)
{
    descriptor_release(&site->folder);
}

int site_open(const struct output *output, struct site *ret_site,
              struct error *error)
{
    const char *name = string_basename(output->path);

    *ret_site = (struct site){.output = output,
                              .folder = reach_folder(output),
                              .name = name,
                              .model = name};
    if (ret_site->folder >= 0) {
        return 0;
    }
    return errno == ENOTDIR
               ? error_set(
                     error, ENOTDIR,
                     "cannot write %s: a link or file has taken the place "
                     "of a directory on the way",
                     output->name)
               : error_system(error, "cannot write %s", output->name);
}

int output_write(const struct output *output, const struct text *content,
                 struct error *error)
{
    AUTO_SITE site = {.folder = -1};

    if (output->path) {
        TRY(site_open(output, &site, error));
        return site_install(&site, content, true, error);
    }
    if (write_all(output->stream, content) < 0) {
        return error_system(error, "cannot write %s", output->name);
    }
    return 0;
}

/* Returns 1 when done, and 0 if another process got there first. */
static int try_update(const struct site *site, output_update_fn *update,
                      void *context, struct error *error)
{
    const char *shown = site->output->name;
    AUTO_CLOSE int current =
        openat(site->folder, site->name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    AUTO_TEXT old = {0};
    AUTO_TEXT fresh = {0};

    if (current < 0 && errno != ENOENT) {
        return error_system(error, "cannot update %s", shown);
    }
    if (current >= 0) {
        struct stat locked;
        struct stat named;

        if (flock(current, LOCK_EX) < 0 || fstat(current, &locked) < 0) {
            return error_system(error, "cannot lock %s", shown);
        }
        if (fstatat(site->folder, site->name, &named, 0) < 0 ||
            !file_same_inode(&locked, &named)) {
            return 0;
        }
        TRY(file_read_descriptor(current, shown, &old, error));
    }
    TRY(update(&old, &fresh, context, error));
    int result = site_install(site, &fresh, current >= 0, error);
    if (result == -EEXIST && current < 0 &&
        faccessat(site->folder, site->name, F_OK, 0) == 0) {
        return 0;
    }
    return result < 0 ? result : 1;
}

int output_update(const struct output *output, output_update_fn *update,
                  void *context, struct error *error)
{
    AUTO_SITE site = {.folder = -1};
    int result = 0;

    if (!output->path) {
        return error_set(error, EINVAL,
                         "cannot update %s: it is not a regular file",
                         output->name);
    }
    TRY(site_open(output, &site, error));
    while (result == 0) {
        result = try_update(&site, update, context, error);
    }
    return result < 0 ? result : 0;
}
