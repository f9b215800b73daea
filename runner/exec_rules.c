#include "runner/exec_rules.h"

#include "core/access/resolve.h"
#include "core/process/launch.h"
#include "core/process/traits.h"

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

/* The kernel knows neither, so the launcher gives such a file to the shell. */
static bool is_for_the_shell(const char *path)
{
    AUTO_CLOSE int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char start[SELFMAG + 1] = "";

    return file >= 0 && read(file, start, SELFMAG) >= 0 &&
           !string_starts(start, "#!") && !string_equal(start, ELFMAG);
}

static void list_needs(const char *command, word_list *needs)
{
    AUTO_FREE char *next = NULL;

    if (launch_find_program(command, &next) < 0) {
        return;
    }
    while (next && needs->count < CHAIN_LIMIT) {
        AUTO_FREE char *path = realpath(next, NULL);

        /* No rule makes up for a file's mode. */
        if (!path || eaccess(path, X_OK) < 0) {
            return;
        }
        AUTO_FREE char *target = access_encode(path);
        *array_push(needs) = access_make(ACCESS_EXEC, target);
        free(next);
        next = needs->count == 1 && is_for_the_shell(path)
                   ? string_copy(_PATH_BSHELL)
                   : traits_find_interpreter(path);
    }
}

char *exec_rules_advise(const word_list *rules, const char *command)
{
    AUTO_WORD_SET lacking = {0};
    AUTO_PLACES places = {0};
    AUTO_WORDS given = {0};
    AUTO_WORDS needs = {0};
    AUTO_TEXT options = {0};

    array_each(rule, rules) {
        if (access_kind(*rule) == ACCESS_EXEC) {
            words_push(&given, *rule);
        }
    }
    AUTO_ACCESS_SET granted = access_resolve(&given, false);
    list_needs(command, &needs);
    words_sort(&needs);
    places_find(&places, NULL);
    access_find_denied(&granted, &needs, &places, &lacking);
    array_each(rule, &lacking.list) {
        text_add(&options, " --allow ");
        text_add_shell_word(&options, *rule);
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
