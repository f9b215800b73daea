/* The types that this machine's SELinux policy gives to files and ports. */
#pragma once

#include "lib/util/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct selinux_types;

/* Fails where no policy is installed. The caller closes it even then. */
int types_open(struct selinux_types **ret_types, notify_fn *warn,
               struct error *error);
void types_close(struct selinux_types **types);

/* These two take an absolute path. They return NULL if there is no type, or
 * else a string that lasts until the close. */

/* The type of the name, as restorecon gives it, or else of its directory. */
const char *types_of_new_file(struct selinux_types *types, const char *path,
                              mode_t mode);
/* The type that the kernel goes by; where SELinux is off, that of its name. */
const char *types_of_parent(struct selinux_types *types, const char *path);

const char *types_of_port(const struct selinux_types *types, uint8_t protocol,
                          uint16_t port);

struct typed_file {
    const char *path;
    const char *type; /* "self" for a process's own files in /proc */
    mode_t mode;      /* only the kind of file */
    /* Neither its name nor its directory gives it that type, which so belongs
     * to files elsewhere. */
    bool is_stray;
};

typedef void type_fn(const struct typed_file *file, void *context);

/* Visits a file that exists, and all below it. */
void types_walk(struct selinux_types *types, const char *path, type_fn *visit,
                void *context);
