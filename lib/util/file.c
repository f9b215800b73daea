#include "lib/util/file.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* As many as the kernel follows in one path. */
    LINK_LIMIT = 40
};

int file_read_descriptor(int descriptor, const char *path, struct strbuf *out,
                         struct error *error)
{
    char block[16384];

    for (;;) {
        ssize_t got = read(descriptor, block, sizeof block);

        if (got < 0) {
            return error_system(error, "cannot read %s", path);
        }
        strbuf_add_bytes(out, block, (size_t)got);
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

int file_read(const char *path, struct strbuf *out, struct error *error)
{
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    if (descriptor < 0) {
        return error_system(error, "cannot read %s", path);
    }
    return file_read_descriptor(descriptor, path, out, error);
}

bool file_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_same(const char *a, const char *b)
{
    struct stat first;
    struct stat second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 &&
           file_same_inode(&first, &second);
}

char *file_resolve(const char *path, bool last_too)
{
    AUTO_FREE char *dir = string_copy(path);
    size_t length = strlen(dir);

    while (length > 1 && dir[length - 1] == '/') {
        dir[--length] = '\0';
    }
    AUTO_FREE char *name = string_copy(string_basename(dir));
    bool dots = string_equal(name, ".") || string_equal(name, "..");
    char *whole = last_too || dots || !*name ? realpath(dir, NULL) : NULL;
    if (whole || !*name || string_equal(dir, ".")) {
        return whole ?: string_copy(path);
    }
    dir[length - strlen(name)] = '\0';
    AUTO_FREE char *above = file_resolve(*dir ? dir : ".", true);
    if (dots) {
        size_t keep = name[1] ? (size_t)(string_basename(above) - above)
                              : strlen(above) + 1;

        return string_format("%.*s", (int)(keep > 1 ? keep - 1 : keep), above);
    }
    return string_format("%s/%s", string_equal(above, "/") ? "" : above, name);
}

bool file_list_links(const char *path, strv *out)
{
    for (size_t end = 0; path[end];) {
        end += 1 + strcspn(path + end + 1, "/");
        AUTO_FREE char *start = string_format("%.*s", (int)end, path);
        AUTO_FREE char *link = file_resolve(start, false);
        char target[PATH_MAX] = "";

        if (readlink(link, target, sizeof target - 1) < 0) {
            /* What cannot be read may be a link. */
            if (errno != EINVAL && errno != ENOENT && errno != ENOTDIR &&
                errno != EACCES) {
                return false;
            }
            continue;
        }
        int dir = *target == '/' ? 0 : (int)(string_basename(link) - link);
        AUTO_FREE char *next = string_format("%.*s%s", dir, link, target);
        strv_push(out, link);
        if (out->count > LINK_LIMIT || !file_list_links(next, out)) {
            return false;
        }
    }
    return true;
}

int file_check_stays_here(const char *option, const char *path,
                          struct error *error)
{
    AUTO_FREE char *here = realpath(".", NULL);
    AUTO_FREE char *resolved = file_resolve(path, true);
    AUTO_STRV links = {0};

    if (!here) {
        return error_system(error, "cannot find the working directory");
    }
    bool follows = !file_list_links(path, &links);
    array_each(link, &links) {
        follows |= path_within(*link, here);
    }
    if (follows && !path_within(resolved, here)) {
        error_describe(error, 0, "%s %s leads out of the working directory",
                       option, path);
        error_advise(error, "if you mean it, give %s %s", option, resolved);
        return -EXDEV;
    }
    return 0;
}

bool path_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);

    return string_equal(directory, "/") ||
           (strncmp(path, directory, length) == 0 &&
            (!path[length] || path[length] == '/'));
}
