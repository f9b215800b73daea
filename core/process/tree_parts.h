/* What the tree's own files share. */
#pragma once

#include "core/process/tree.h"

enum {
    /* A stop is mirrored once the tree has been quiet for this long. */
    TREE_QUIET_MS = 30,
};

struct task *tree_add_task(struct tree *tree, pid_t id);
void tree_remove_task(struct tree *tree, struct task *task);

/* Stops snug if the job has stopped. Returns whether a stop is still being
 * waited out, since the time that it keeps in the second argument. */
bool tree_mirror_stop(struct tree *tree, int64_t *since);
