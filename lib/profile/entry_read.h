/* Reading one entry of a profile's "syscalls". */
#pragma once

#include "lib/profile/profile.h"
#include "lib/util/json_in.h"

struct entry_reader {
    struct profile *profile;
    notify_fn *warn;
    bool snug_only;
    bool resource; /* the entry is in a SeccompProfile */
};

/* A node_visit_fn, whose context is an entry_reader. */
int entry_read(const struct node *node, void *context, struct error *error);

/* Reads an action and its errno from the first three keys: the action's name,
 * the errno's number and the errno's name. */
int entry_read_action(const struct node *object, const char *const *keys,
                      uint32_t *ret_action, struct error *error);
