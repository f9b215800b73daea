/* Job control: snug stops when the tool does. */
#include "core/process/tree_parts.h"

#include <unistd.h>

enum {
    TIDYING_MS = 1000,
    /* Time for the tasks to resume, once snug has been continued. */
    RESUMING_MS = 100,
};

/* While snug is stopped no task can get past its next ptrace stop. So snug
 * follows the root only if the whole job has stopped, or was told to and has
 * had time to tidy up. Returns how long that state must last, or -1. */
static int64_t delay_before_mirroring(const struct tree *tree)
{
    const struct relay *relay = &tree->relay;
    const struct task *root = tree_find(tree, relay->root);
    bool asked = relay_stop_asked(relay);

    if (relay->ended_at ? !asked : !root || !root->stop_signal) {
        return -1;
    }
    array_each(task, &tree->tasks) {
        if (!(*task)->stop_signal && (*task)->id != tree->reaper &&
            (!asked || relay_is_in_job(relay, (*task)->process))) {
            return asked ? TIDYING_MS : -1;
        }
    }
    return TREE_QUIET_MS;
}

bool tree_mirror_stop(struct tree *tree, int64_t *since)
{
    int64_t delay = delay_before_mirroring(tree);
    const struct task *root = tree_find(tree, tree->relay.root);

    *since = delay < 0 ? 0 : *since ?: clock_now_ms();
    /* A pending SIGCONT is about to end the root's stop. */
    if (delay >= 0 && clock_now_ms() - *since >= delay &&
        !relay_continue_is_pending()) {
        relay_mirror_stop(&tree->relay, root && root->stop_signal
                                            ? root->stop_signal
                                            : SIGTSTP);
        *since = clock_now_ms() + RESUMING_MS;
    }
    return delay >= 0;
}
