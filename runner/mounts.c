#include "runner/mounts.h"

#include "lib/util/strbuf.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 36)
#include <linux/mount.h>
#define open_tree(...) (int)syscall(SYS_open_tree, __VA_ARGS__)
#define move_mount(...) syscall(SYS_move_mount, __VA_ARGS__)
#define mount_setattr(...) syscall(SYS_mount_setattr, __VA_ARGS__)
#endif

const char namespace_advice[] =
    "a sandbox needs user namespaces: check the sysctls "
    "user.max_user_namespaces, kernel.unprivileged_userns_clone and "
    "kernel.apparmor_restrict_unprivileged_userns; in Docker, give "
    "--security-opt seccomp=unconfined, apparmor=unconfined and "
    "systempaths=unconfined";

void detached_done(detached_list *list)
{
    array_each(detached, list) {
        free(detached->path);
        descriptor_release(&detached->tree);
    }
    free(list->items);
}

static int restrict_tree(int tree, const char *name, uint64_t attributes,
                         const char *shown, struct error *error)
{
    struct mount_attr change = {.attr_set = attributes};

    return mount_setattr(tree, name, AT_EMPTY_PATH | AT_RECURSIVE, &change,
                         sizeof change) < 0
               ? error_system(
                     error, "cannot make %s read-only, which needs Linux 5.12",
                     shown)
               : 0;
}

int mounts_detach(detached_list *list, const char *source, const char *path,
                  enum writability writability, struct error *error)
{
    int tree = open_tree(AT_FDCWD, source,
                         OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE |
                             AT_SYMLINK_NOFOLLOW);

    if (tree < 0) {
        return error_system(error, "cannot bring %s into the sandbox", source);
    }
    *array_push(list) = (struct detached_mount){string_copy(path), tree};
    return writability == READ_ONLY
               ? restrict_tree(tree, "", MOUNT_ATTR_RDONLY, path, error)
               : 0;
}

void mounts_make_place(const char *path, bool directory)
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

int mounts_attach(const detached_list *list, struct error *error)
{
    array_each(detached, list) {
        struct stat status = {0};

        fstat(detached->tree, &status);
        mounts_make_place(detached->path, S_ISDIR(status.st_mode));
        if (move_mount(detached->tree, "", AT_FDCWD, detached->path,
                       MOVE_MOUNT_F_EMPTY_PATH) < 0) {
            return error_system(error, "cannot mount %s in the sandbox",
                                detached->path);
        }
    }
    return 0;
}

int mounts_add_fresh(const char *type, const char *path, unsigned long flags,
                     const char *options, struct error *error)
{
    mounts_make_place(path, true);
    if (mount(type, path, type, MS_NOSUID | flags, options) < 0) {
        int result = error_system(error, "cannot mount %s on %s in the sandbox",
                                  type, path);

        error_advise(error, "%s", namespace_advice);
        return result;
    }
    return 0;
}

static int make_node(const char *node, mode_t mode, const char *content)
{
    if (S_ISDIR(mode)) {
        return mkdir(node, mode & ALLPERMS);
    }
    AUTO_CLOSE int file = open(node, O_WRONLY | O_CREAT | O_CLOEXEC, 0);
    return file < 0 || fchmod(file, mode & ALLPERMS) < 0 ||
                   write(file, content, strlen(content)) !=
                       (ssize_t)strlen(content)
               ? -1
               : 0;
}

int mounts_cover(const char *path, mode_t mode, const char *content,
                 struct error *error)
{
    static const char node[] = SCRATCH "/cover";
    AUTO_DETACHED cover = {0};

    TRY(mounts_add_fresh("tmpfs", SCRATCH, MS_NODEV, NULL, error));
    if (make_node(node, mode, content) < 0) {
        return error_system(error, "cannot make a cover for %s", path);
    }
    TRY(mounts_detach(&cover, node, path, READ_ONLY, error));
    return mounts_attach(&cover, error);
}

int mounts_seal_system(struct error *error)
{
    return restrict_tree(
        AT_FDCWD, "/", MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
        "the system", error);
}
