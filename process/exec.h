/* Executing a command under a filter that need not allow execve.
 *
 * The filter gains a few instructions which admit execve when two unused
 * arguments hold a random key. Only the process that calls exec_prepare knows
 * the key, and a successful exec destroys it. */
#pragma once

#include "lib/plan/filter.h"
#include "process/outcome.h"

/* Why a command did not start. */
struct exec_failure {
    int status; /* zero while nothing has failed */
    int cause;  /* the errno of execve, if it came to that */
    struct error error;
};

/* All that is needed once the filter is in force. */
struct exec {
    /* The caller sets these. */
    char *const *argv;
    struct exec_failure *failure;
    bool prints_failure; /* no parent is there to do it */
    const char *advice;  /* printable, for EACCES; may be NULL */

    char *path;
    char **shell_argv;
    char *printable_path;
    uint64_t key[2];
    struct filter filter; /* with the key */
};

#define AUTO_EXEC CLEANUP(exec_done) struct exec

/* Searches PATH as a shell does. Gives -EPERM if all that it finds is not
 * executable. */
int exec_find_program(const char *name, char **ret_path);

/* Finds the program, and makes a keyed copy of the filter, which may be NULL.
 * The caller loads that copy, and then calls nothing but exec_command. */
int exec_prepare(struct exec *exec, const struct filter *filter);
void exec_command(const struct exec *exec) __attribute__((noreturn));
void exec_done(struct exec *exec);

/* For a function that calls exec_command. ASan calls sigaltstack before a
 * function that does not return, which the filter may forbid. */
#define LOADS_FILTER __attribute__((no_sanitize("address")))
