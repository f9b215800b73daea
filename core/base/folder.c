#include "core/base/folder.h"

#include "core/base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    LINK_DEPTH_LIMIT = 40
};

char *folder_join(const char *path, const char *name)
{
    return string_format("%.*s%s", (int)(string_basename(path) - path), path,
                         name);
}

char *folder_follow_last(const char *path)
{
    char *current = string_copy(path);

    for (int depth = 0; depth < LINK_DEPTH_LIMIT; depth++) {
        char target[PATH_MAX] = "";

        if (readlink(current, target, sizeof target - 1) < 0) {
            break;
        }
        char *next = target[0] == '/' ? string_copy(target)
                                      : folder_join(current, target);
        free(current);
        current = next;
    }
    return current;
}

int folder_follow(const char *path)
{
    AUTO_FREE char *above = folder_join(path, ".");

    return open(above, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int folder_open(const char *path)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    AUTO_FREE char *copy = folder_join(path, ".");
    AUTO_CLOSE int folder = open(*path == '/' ? "/" : ".", flags);

    for (char *rest = copy; rest;) {
        const char *name = strsep(&rest, "/");

        if (*name && folder >= 0) {
            AUTO_CLOSE int above = folder;

            folder = openat(above, name, flags);
        }
    }
    return TAKE(folder, -1);
}

static bool is_own(const struct stat *status)
{
    return status->st_uid == 0 || status->st_uid == geteuid();
}

/* Root's command may give up its rights, and then move a link of root's, which
 * keeps its owner. So for root the directory must be closed to others too. */
static bool is_trusted(const struct stat *folder, const struct stat *entry)
{
    if (S_ISLNK(entry->st_mode) && !is_own(entry)) {
        return false;
    }
    bool shared = folder->st_mode & (S_IWGRP | S_IWOTH);
    bool pinned =
        (folder->st_mode & S_ISVTX) && S_ISDIR(entry->st_mode) && is_own(entry);

    return geteuid() != 0 || (is_own(folder) && (!shared || pinned));
}

static int open_trusted(int start, const char *path, int *links)
{
    const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
    AUTO_FREE char *copy = string_copy(path);
    AUTO_CLOSE int folder = openat(start, *path == '/' ? "/" : ".", flags);

    for (char *rest = copy; rest;) {
        const char *name = strsep(&rest, "/");
        char target[PATH_MAX] = "";
        struct stat outer;
        struct stat inner;

        if (!*name || string_equal(name, ".")) {
            continue;
        }
        AUTO_CLOSE int above = TAKE(folder, -1);
        AUTO_CLOSE int entry = openat(above, name, flags);
        if (fstat(above, &outer) < 0 || fstat(entry, &inner) < 0 ||
            !is_trusted(&outer, &inner)) {
            return -1;
        }
        if (!S_ISLNK(inner.st_mode)) {
            folder = TAKE(entry, -1);
        } else if (++*links <= LINK_DEPTH_LIMIT &&
                   readlinkat(entry, "", target, sizeof target - 1) > 0) {
            folder = open_trusted(above, target, links);
        }
    }
    return TAKE(folder, -1);
}

bool folder_way_is_trusted(const char *path)
{
    AUTO_FREE char *above = folder_join(path, ".");
    int links = 0;
    AUTO_CLOSE int walked = open_trusted(AT_FDCWD, above, &links);
    /* A link in /proc may lead elsewhere than it reads. */
    AUTO_CLOSE int followed = folder_follow(path);

    return folder_same(walked, followed);
}

bool folder_same(int a, int b)
{
    struct stat first;
    struct stat second;

    return fstat(a, &first) == 0 && fstat(b, &second) == 0 &&
           file_same_inode(&first, &second);
}

static bool leads_to(const char *path, int folder)
{
    AUTO_CLOSE int reached = folder_open(path);

    return folder_same(reached, folder);
}

/* A path is better than a descriptor, since a workload may make the directory
 * anew. But the way from the root may be shut, or lie in another namespace. */
char *folder_locate(const char *given, int *ret_folder)
{
    char *path = string_copy(given);
    AUTO_FREE char *above = folder_join(path, ".");
    AUTO_CLOSE int folder = folder_follow(path);

    *ret_folder = -1;
    if (folder < 0 || leads_to(path, folder)) {
        return path;
    }
    AUTO_FREE char *real = realpath(above, NULL);
    AUTO_FREE char *direct =
        real ? string_format("%s/%s", real, string_basename(path)) : NULL;
    if (direct && leads_to(direct, folder)) {
        free(path);
        return TAKE(direct, NULL);
    }
    *ret_folder = TAKE(folder, -1);
    return path;
}
