#include "cli/cli.h"

#include "core/base/output.h"
#include "core/base/progress.h"

#include <unistd.h>

static void __attribute__((format(printf, 2, 0)))
speak(const char *prefix, const char *format, va_list arguments)
{
    const struct output errors = {
        .name = "standard error", .stream = STDERR_FILENO, .folder = -1};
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

void cli_describe_failure(struct outcome outcome, const char *before,
                          struct text *out)
{
    if (outcome.signal) {
        text_add(out, "%sthe command died of ", before);
        constant_format(&(struct naming){.set = &signals},
                        (uint32_t)outcome.signal, UINT32_MAX, out);
    } else if (outcome.status) {
        text_add(out, "%sthe command exited with status %d", before,
                 outcome.status);
    }
}
