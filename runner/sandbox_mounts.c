#include "lib/util/file.h"
#include "runner/sandbox.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 36)
#include <linux/mount.h>
#define open_tree(...) (int)syscall(SYS_open_tree, __VA_ARGS__)
#define move_mount(...) syscall(SYS_move_mount, __VA_ARGS__)
#define mount_setattr(...) syscall(SYS_mount_setattr, __VA_ARGS__)
#endif

/* A copy of a mount, made before the system is covered or made read-only, and
 * attached afterwards. */
struct detached_mount {
    char *path;
    int tree;
};

typedef ARRAY(struct detached_mount) detached_list;

static void detached_done(detached_list *list)
{
    array_each(detached, list) {
        free(detached->path);
        descriptor_release(&detached->tree);
    }
    free(list->items);
}

static int detach(detached_list *list, const char *path, struct error *error)
{
    char *resolved = realpath(path, NULL);
    int tree =
        resolved ? open_tree(AT_FDCWD, resolved,
                             OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE)
                 : -1;

    *array_push(list) = (struct detached_mount){resolved, tree};
    return tree < 0
               ? error_system(error, "cannot bring %s into the sandbox", path)
               : 0;
}

/* Whatever fails here shows when something is mounted there. */
static void make_mount_point(const char *path, bool directory)
{
    AUTO_FREE char *copy = string_copy(path);

    for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(copy, ACCESSPERMS);
        *slash = '/';
    }
    if (directory) {
        mkdir(path, ACCESSPERMS);
    } else {
        mknod(path, S_IFREG | DEFFILEMODE, 0);
    }
}

static int attach(const detached_list *list, struct error *error)
{
    array_each(detached, list) {
        struct stat status = {0};

        fstat(detached->tree, &status);
        make_mount_point(detached->path, S_ISDIR(status.st_mode));
        if (move_mount(detached->tree, "", AT_FDCWD, detached->path,
                       MOVE_MOUNT_F_EMPTY_PATH) < 0) {
            return error_system(error, "cannot mount %s in the sandbox",
                                detached->path);
        }
    }
    return 0;
}

static int mount_fresh(const char *type, const char *path, unsigned long flags,
                       const char *options, struct error *error)
{
    make_mount_point(path, true);
    if (mount(type, path, type, MS_NOSUID | flags, options) < 0) {
        int result = error_system(error, "cannot mount %s on %s in the sandbox",
                                  type, path);

        error_advise(error, "%s", sandbox_advice);
        return result;
    }
    return 0;
}

/* The layer that takes the writes lies in a tmpfs that is then covered. */
static int overlay_here(detached_list *list, struct error *error)
{
    AUTO_CLOSE int lower = open(".", O_PATH | O_CLOEXEC);
    AUTO_FREE char *here = getcwd(NULL, 0);
    AUTO_FREE char *options =
        string_format("lowerdir=/proc/self/fd/%d,upperdir=/dev/upper,workdir=/"
                      "dev/work,userxattr",
                      lower);
    struct stat status;

    if (!here || fstat(lower, &status) < 0) {
        return error_system(error, "cannot find the working directory");
    }
    TRY(mount_fresh("tmpfs", "/dev", 0, NULL, error));
    mkdir("/dev/upper", S_IRWXU);
    chmod("/dev/upper", (status.st_mode & ALLPERMS) | S_IRWXU);
    mkdir("/dev/work", S_IRWXU);
    mkdir("/dev/merged", S_IRWXU);
    if (!here[1] ||
        mount("overlay", "/dev/merged", "overlay", MS_NOSUID, options) < 0) {
        error_describe(error, here[1] ? errno : 0,
                       "cannot lay a throw-away layer over %s", here);
        error_advise(error, "run it in a directory with no mount below it, on "
                            "Linux 5.12 or later");
        return -EINVAL;
    }
    TRY(detach(list, "/dev/merged", error));
    free(list->items[list->count - 1].path);
    list->items[list->count - 1].path = TAKE(here, NULL);
    return 0;
}

static int detach_system(const struct sandbox *sandbox, detached_list *list,
                         struct error *error)
{
    static const char *const devices[] = {"/dev/null",    "/dev/zero",
                                          "/dev/full",    "/dev/random",
                                          "/dev/urandom", "/dev/tty"};
    AUTO_FREE char *resolver = sandbox->plan->sandbox.network
                                   ? realpath("/etc/resolv.conf", NULL)
                                   : NULL;

    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        if (access(devices[i], F_OK) == 0) {
            TRY(detach(list, devices[i], error));
        }
    }
    if (resolver && path_within(resolver, "/run")) {
        TRY(detach(list, resolver, error));
    }
    /* Through a writable mount, root could change the real files' modes. */
    array_each(detached, list) {
        struct mount_attr read_only = {.attr_set = MOUNT_ATTR_RDONLY};

        if (mount_setattr(detached->tree, "", AT_EMPTY_PATH, &read_only,
                          sizeof read_only) < 0) {
            return error_system(error, "cannot make %s read-only",
                                detached->path);
        }
    }
    return 0;
}

static int mount_private(struct error *error)
{
    static const struct {
        const char *type;
        const char *path;
        unsigned long flags;
        const char *options;
    } mounts[] = {
        {"tmpfs", "/tmp", MS_NODEV, "mode=1777"},
        {"tmpfs", "/run", MS_NODEV, "mode=755"},
        {"tmpfs", "/dev", MS_NODEV, "mode=755"},
        {"tmpfs", "/dev/shm", MS_NODEV, "mode=1777"},
        {"devpts", "/dev/pts", MS_NOEXEC, "newinstance,ptmxmode=666"},
        /* Without any capability, root could still write to much of it. */
        {"proc", "/proc", MS_NODEV | MS_NOEXEC | MS_RDONLY, NULL},
    };
    static const char *const links[][2] = {
        {"/proc/self/fd", "/dev/fd"},       {"/proc/self/fd/0", "/dev/stdin"},
        {"/proc/self/fd/1", "/dev/stdout"}, {"/proc/self/fd/2", "/dev/stderr"},
        {"pts/ptmx", "/dev/ptmx"},
    };

    for (size_t i = 0; i < COUNT_OF(mounts); i++) {
        if (access(mounts[i].path, F_OK) == 0 ||
            string_starts(mounts[i].path, "/dev/")) {
            TRY(mount_fresh(mounts[i].type, mounts[i].path, mounts[i].flags,
                            mounts[i].options, error));
        }
    }
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        if (symlink(links[i][0], links[i][1]) < 0) {
            return error_system(error, "cannot make %s in the sandbox",
                                links[i][1]);
        }
    }
    return 0;
}

int sandbox_mount(const struct sandbox *sandbox, struct error *error)
{
    struct mount_attr read_only = {
        .attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV};
    CLEANUP(detached_done) detached_list system = {0};
    CLEANUP(detached_done) detached_list kept = {0};
    AUTO_FREE char *here = getcwd(NULL, 0);

    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0) {
        int result = error_system(error, "cannot change mounts in the sandbox");

        error_advise(error, "%s", sandbox_advice);
        return result;
    }
    TRY(detach_system(sandbox, &system, error));
    if (sandbox->plan->sandbox.keep) {
        TRY(detach(&kept, sandbox->plan->sandbox.keep, error));
        if (!string_equal(kept.items->path, sandbox->kept)) {
            return error_set(error, EXDEV, "--keep %s no longer leads to %s",
                             sandbox->plan->sandbox.keep, sandbox->kept);
        }
    }
    TRY(overlay_here(&system, error));
    if (mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &read_only,
                      sizeof read_only) < 0) {
        return error_system(
            error, "cannot make the system read-only, which needs Linux 5.12");
    }
    TRY(mount_private(error));
    /* For file rules to bind to. A kernel may have no queues at all. */
    if (sandbox->plan->limits_access) {
        struct error ignored;

        (void)mount_fresh("mqueue", QUEUE_DIRECTORY, MS_NODEV | MS_NOEXEC, NULL,
                          &ignored);
    }
    TRY(attach(&system, error));
    TRY(attach(&kept, error));
    /* The old working directory lies beneath the new mounts. */
    return here && chdir(here) == 0
               ? 0
               : error_system(error, "cannot enter the working directory");
}
