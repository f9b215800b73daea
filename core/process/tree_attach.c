#include "core/process/proc.h"
#include "core/process/tree.h"

#include <pthread.h>
#include <unistd.h>

struct attachment {
    struct tree *tree;
    pid_t root;
    struct error *error;
    int result;
};

/* Returns how many threads were new. */
static int seize_process(struct tree *tree, pid_t process, struct error *error)
{
    AUTO_FREE char *path = string_format("/proc/%d/task", process);
    AUTO_ARRAY pid_list threads = {0};
    int count = 0;

    proc_list_numbers(path, &threads);
    array_each(thread, &threads) {
        int result = tree_find(tree, *thread)
                         ? -EEXIST
                         : tree_seize(tree, process, *thread);

        count += result == 0;
        /* It may have ended, or have been born to a task already seized. */
        if (result == -EPERM && proc_thread_is_alive(*thread) &&
            proc_status(*thread, "TracerPid", 10, 0) != (uint64_t)gettid()) {
            error_describe(error, EPERM, "cannot attach to process %d",
                           process);
            error_advise(error,
                         "it must be your own and have no debugger, and "
                         "kernel.yama.ptrace_scope must be 0; or be root");
            return -EACCES;
        }
    }
    return count;
}

/* What is not yet seized may fork, so it goes round until nothing is new. */
static int seize_family(struct tree *tree, pid_t root, struct error *error)
{
    AUTO_ARRAY pid_list family = {0};

    *array_push(&family) = root;
    for (bool grew = true; grew;) {
        grew = false;
        array_each(process, &family) {
            int count = seize_process(tree, *process, error);

            TRY(count);
            grew |= count > 0;
        }
        grew |= proc_add_children(&family);
    }
    return 0;
}

static void *attach_and_follow(void *context)
{
    struct attachment *attachment = context;
    struct tree *tree = attachment->tree;

    attachment->result =
        seize_family(tree, attachment->root, attachment->error);
    if (attachment->result == 0) {
        array_each(task, &tree->tasks) {
            tree_interrupt(*task);
        }
        relay_attach(&tree->relay);
        attachment->result = tree_follow(tree, attachment->error);
    }
    tree_close(tree);
    return NULL;
}

/* When a tracing thread ends, the kernel lets every task go at once, each with
 * its pending signals and its job-control state. */
int tree_attach(struct tree *tree, pid_t root, struct error *error)
{
    struct attachment attachment = {tree, root, error, 0};
    pthread_t thread;

    TRY(proc_check(error));
    relay_block_signals();
    errno = pthread_create(&thread, NULL, attach_and_follow, &attachment);
    if (errno) {
        return error_system(error, "cannot start a thread");
    }
    pthread_join(thread, NULL);
    return attachment.result;
}
