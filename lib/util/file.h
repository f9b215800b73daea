/* Reading whole files, and telling paths apart. */
#pragma once

#include "lib/util/error.h"
#include "lib/util/strv.h"

#include <sys/stat.h>

enum {
    FILE_SIZE_LIMIT = 64 << 20
};

int file_read(const char *path, struct strbuf *out, struct error *error);
int file_read_descriptor(int descriptor, const char *path, struct strbuf *out,
                         struct error *error);
/* Resolves links as far as the path exists, the last name only if asked.
 * Returns a new string. */
char *file_resolve(const char *path, bool last_too);
/* Adds each link that resolving the path follows, by its own resolved path.
 * Returns false if there may be more. */
bool file_list_links(const char *path, strv *out);
/* A checkout may be anyone's. This fails if a link in the working directory
 * leads the option's path out of it. */
int file_check_stays_here(const char *option, const char *path,
                          struct error *error);
bool file_same_inode(const struct stat *a, const struct stat *b);
bool file_same(const char *a, const char *b);
/* Whether a path is that directory, or lies below it, going by names alone. */
bool path_within(const char *path, const char *directory);
