/* The table of tasks. */
#include "core/process/tree_parts.h"

#include <string.h>

static size_t position(const struct tree *tree, pid_t id)
{
    size_t low = 0;
    size_t high = tree->tasks.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (tree->tasks.items[middle]->id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct task *tree_find(const struct tree *tree, pid_t id)
{
    size_t at = position(tree, id);

    return at < tree->tasks.count && tree->tasks.items[at]->id == id
               ? tree->tasks.items[at]
               : NULL;
}

struct task *tree_add_task(struct tree *tree, pid_t id)
{
    size_t at = position(tree, id);
    struct task **last = array_push(&tree->tasks);
    struct task **place = &tree->tasks.items[at];

    memmove(place + 1, place, (size_t)(last - place) * sizeof(struct task *));
    *place = memory_zeroed(1, tree->hooks->task_size);
    (*place)->id = id;
    (*place)->process = id;
    return *place;
}

void tree_remove_task(struct tree *tree, struct task *task)
{
    size_t at = position(tree, task->id);
    struct task **place = &tree->tasks.items[at];

    tree->held -= task->held_at != 0;
    memmove(place, place + 1,
            (--tree->tasks.count - at) * sizeof(struct task *));
    free(task);
}
