/* Starting a command, with its filter in place before its first instruction. */
#pragma once

#include "core/filter/filter.h"

#include <sys/types.h>

enum {
    STATUS_FAILED = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_VIOLATION = 159,
};

/* Runs in the child, before the filter is loaded. */
typedef int launch_prepare_fn(void *context, struct error *error);

struct launch_plan {
    char *const *command;
    const struct filter *filter; /* may be NULL */
    /* Lets setuid programs work, if the caller is privileged enough. */
    bool keep_privileges;
    /* If any, the child is a sandbox's first process, and prepare forks. */
    unsigned long namespaces;
    const char *namespace_advice; /* for when they cannot be made */
    const char *exec_advice; /* printable, for EACCES from exec; may be NULL */
    launch_prepare_fn *prepare; /* may be NULL */
    void *context;
};

struct launch {
    pid_t pid;
    int gate;
    struct launch_failure *failure; /* shared with the child */
};

/* How a command ended, or why it did not start. */
struct outcome {
    int status; /* an exit status; -1 if a signal ended it */
    int signal;
};

#define AUTO_LAUNCH CLEANUP(launch_done) struct launch

/* Searches PATH as a shell does. Gives -EPERM if all that it finds is not
 * executable. */
int launch_find_program(const char *name, char **ret_path);

/* Forks a child that waits for launch_release. From here on the caller has
 * every signal blocked. */
int launch_start(const struct launch_plan *plan, struct launch *launch,
                 struct error *error);
/* Also hands over standard input and output, and each inherited descriptor. */
void launch_release(struct launch *launch);
/* After the child has ended: fails if it never reached the command, and then
 * gives the status for that. */
int launch_check(const struct launch *launch, struct outcome *outcome,
                 struct error *error);
void launch_done(struct launch *launch);

/* Becomes the command. Returns only if the filter was not loaded. */
int launch_in_place(const struct launch_plan *plan, struct outcome *ret_outcome,
                    struct error *error);
