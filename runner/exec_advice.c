#include "runner/exec_advice.h"

#include "lib/access/needs.h"
#include "lib/access/resolve.h"
#include "process/exec.h"
#include "process/interpreter.h"

#include <elf.h>
#include <fcntl.h>
#include <paths.h>
#include <unistd.h>

enum {
    /* A program, the scripts that the kernel will chain, and a loader. */
    CHAIN_LIMIT = 7,
    /* What fits in a remedy, beside the words around it. */
    OPTIONS_LIMIT = 400,
};

/* It is no script and no ELF file, so exec_command gives such a file to the
 * shell. */
static bool is_for_the_shell(const char *path)
{
    AUTO_CLOSE int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char start[SELFMAG + 1] = "";

    return file >= 0 && read(file, start, SELFMAG) >= 0 &&
           !string_starts(start, "#!") && !string_equal(start, ELFMAG);
}

static void list_needs(const char *command, struct access_set *needs)
{
    AUTO_FREE char *next = NULL;

    if (exec_find_program(command, &next) < 0) {
        return;
    }
    while (next && needs->count < CHAIN_LIMIT) {
        AUTO_FREE char *path = realpath(next, NULL);

        /* No rule makes up for a file's mode. */
        if (!path || eaccess(path, X_OK) < 0) {
            return;
        }
        *array_push(needs) = access_of_path(ACCESS_EXEC, path);
        free(next);
        next = needs->count == 1 && is_for_the_shell(path)
                   ? string_copy(_PATH_BSHELL)
                   : interpreter_find(path);
    }
}

char *exec_advice_find(const struct plan *plan, const char *command)
{
    AUTO_SHORTFALL lacking = {0};
    AUTO_BASE_DIRS dirs = {0};
    AUTO_ACCESS_SET needs = {0};
    AUTO_STRBUF options = {0};

    if (!plan->limits_access || !plan->host.landlock_abi) {
        return NULL;
    }
    base_dirs_find(&dirs, NULL);
    AUTO_ACCESS_SET granted = access_resolve(&plan->access, &dirs, false);
    list_needs(command, &needs);
    access_set_sort(&needs);
    shortfall_find(&granted, &needs, &dirs, &lacking);
    array_each(rule, &lacking.denied.list) {
        strbuf_add(&options, " --allow ");
        strbuf_add_shell_word(&options, *rule);
    }
    if (options.length > OPTIONS_LIMIT) {
        return string_copy("the file rules do not allow it; snug check lists "
                           "the exec: rules that it lacks");
    }
    return options.length
               ? string_format("the file rules do not allow it; give snug gen "
                               "or snug run%s",
                               options.data)
               : NULL;
}
