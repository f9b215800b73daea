/* The steps from which the sandbox's view of the files is built. */
#pragma once

#include "lib/util/error.h"

#include <stdbool.h>
#include <sys/mount.h>
#include <sys/types.h>

/* Where mounts are put together, or kept out of sight. A new /proc covers them
 * in the end. */
#define SCRATCH "/proc"

/* The remedy where namespaces are forbidden. */
extern const char namespace_advice[];

enum writability {
    AS_IT_IS,
    READ_ONLY,
};

/* A copy of a mount, made before its place is covered or made read-only, and
 * attached afterwards. */
struct detached_mount {
    char *path;
    int tree;
};

typedef ARRAY(struct detached_mount) detached_list;

#define AUTO_DETACHED CLEANUP(detached_done) detached_list

void detached_done(detached_list *list);
/* Copies the source, to be attached at the path. A link is copied itself. */
int mounts_detach(detached_list *list, const char *source, const char *path,
                  enum writability writability, struct error *error);
/* Attaches each in turn, and makes its place where that is missing. */
int mounts_attach(const detached_list *list, struct error *error);

int mounts_add_fresh(const char *type, const char *path, unsigned long flags,
                     const char *options, struct error *error);
/* Covers the path with a read-only file or directory of that mode. */
int mounts_cover(const char *path, mode_t mode, const char *content,
                 struct error *error);
int mounts_seal_system(struct error *error);
/* Whatever fails here shows when the path is used. */
void mounts_make_place(const char *path, bool directory);
