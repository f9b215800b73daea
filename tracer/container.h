/* Telling the container that a client starts from every other one. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

#include <sys/types.h>

struct container {
    char **command;  /* the client's, made to write the container's id */
    char *directory; /* for that file */
    char *option;
    const char *id_paths[2]; /* snug's, and any that the command names */
    bool started;
    char *id; /* NULL until the client has written it */
    /* These keep its files readable after it has gone; or -1. */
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
