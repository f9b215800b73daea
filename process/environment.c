#include "process/environment.h"

#include "lib/util/file.h"

#include <string.h>
#include <unistd.h>

static void set(const char *name, const char *value)
{
    /* With a valid name, it fails only for want of memory. */
    memory_checked(setenv(name, value, 1) == 0 ? environ : NULL);
}

int environment_enter_directory(const struct settings *settings,
                                struct error *error)
{
    if (!settings->directory) {
        return 0;
    }
    TRY(file_check_stays_here("--chdir", settings->directory, error));
    AUTO_FREE char *real = realpath(settings->directory, NULL);
    if (!real || chdir(real) < 0) {
        return error_system(error, "--chdir: cannot enter %s",
                            settings->directory);
    }
    set("PWD", real);
    return 0;
}

static bool is_kept(const struct settings *settings, const char *name)
{
    static const char *const basics[] = {"PATH", "HOME", "TMPDIR",
                                         "TERM", "LANG", "LANGUAGE"};
    /* Not all of LC_*, in which people carry other things through ssh. */
    static const char *const categories[] = {
        "ALL",      "ADDRESS",     "COLLATE",  "CTYPE", "IDENTIFICATION",
        "MESSAGES", "MEASUREMENT", "MONETARY", "NAME",  "NUMERIC",
        "PAPER",    "TELEPHONE",   "TIME"};
    bool kept = strv_contains(&settings->environment, name);

    for (size_t i = 0; i < COUNT_OF(basics); i++) {
        kept |= string_equal(name, basics[i]);
    }
    for (size_t i = 0; i < COUNT_OF(categories); i++) {
        kept |= string_starts(name, "LC_") &&
                string_equal(name + strlen("LC_"), categories[i]);
    }
    return kept;
}

static char *name_of(const char *variable)
{
    return string_format("%.*s", (int)strcspn(variable, "="), variable);
}

void environment_apply(const struct settings *settings)
{
    if (settings->clears_environment && environ) {
        char **kept = environ;

        for (char **variable = environ; *variable; variable++) {
            AUTO_FREE char *name = name_of(*variable);

            if (is_kept(settings, name)) {
                *kept++ = *variable;
            }
        }
        *kept = NULL;
    }
    array_each(variable, &settings->environment) {
        AUTO_FREE char *name = name_of(*variable);

        if (strchr(*variable, '=')) {
            set(name, *variable + strlen(name) + 1);
        }
    }
}
