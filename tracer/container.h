/* Recognising the container that `docker run` or `podman run` starts. Its
 * processes are not children of that client, so snug adds --cidfile to the
 * command and looks for the id in the names of cgroups. */
#pragma once

#include "lib/util/error.h"
#include "lib/util/strbuf.h"

#include <sys/types.h>

struct container {
    char **command;          /* the client's argv, with --cidfile added */
    char *directory;         /* temporary; it holds the id file */
    char *option;            /* --cidfile=PATH */
    const char *id_paths[2]; /* snug's, and any that the command names */
    bool started;            /* it has executed its first program */
    char *id;                /* NULL until the client has written it */
    /* Descriptors of the container's root and mount namespace, or -1. They keep
     * its programs readable after it has exited. */
    int root;
    int mounts;
};

#define CONTAINER_UNOPENED ((struct container){.root = -1, .mounts = -1})

int container_open(struct container *container, char *const *command,
                   struct error *error);
void container_done(struct container *container);

void container_read_id(struct container *container);
bool container_owns_cgroup(struct container *container, const char *name);
void container_hold_root(struct container *container, pid_t process);
