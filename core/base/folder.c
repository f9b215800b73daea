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
