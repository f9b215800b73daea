#include "cli/cli.h"

#include "core/base/file.h"
#include "core/base/progress.h"

#include <unistd.h>

static void __attribute__((format(printf, 2, 0)))
speak(const char *prefix, const char *format, va_list arguments)
{
    const struct output errors = {"standard error", NULL, STDERR_FILENO};
    AUTO_TEXT raw = {0};
    AUTO_TEXT line = {0};
    struct error ignored;

    progress_clear();
    text_add_list(&raw, format, arguments);
    text_add(&line, "%s", prefix);
    text_add_printable(&line, text_string(&raw));
    text_add(&line, "\n");
    output_write(&errors, &line, &ignored);
}

#define DEFINE_VOICE(name, prefix)        \
    void name(const char *format, ...)    \
    {                                     \
        va_list arguments;                \
                                          \
        va_start(arguments, format);      \
        speak(prefix, format, arguments); \
        va_end(arguments);                \
    }

DEFINE_VOICE(cli_say, "snug: ")
DEFINE_VOICE(cli_warn, "snug: warning: ")
DEFINE_VOICE(cli_detail, "  ")

void cli_fail(const struct error *error)
{
    cli_say("%s", error->message);
    if (error->remedy[0]) {
        cli_detail("%s", error->remedy);
    }
}
