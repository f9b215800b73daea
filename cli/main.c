#include "cli/cli.h"
#include "core/process/relay.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const struct subcommand *const subcommands[] = {
    &subcommand_trace, &subcommand_gen,  &subcommand_run,   &subcommand_check,
    &subcommand_show,  &subcommand_diff, &subcommand_audit, &subcommand_scan,
};

static int failure_status = STATUS_FAILED;

static void print_overview(FILE *stream)
{
    fputs("snug makes seccomp profiles that fit, and runs tools under them.\n"
          "\nUsage: snug SUBCOMMAND [OPTION...]\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        fprintf(stream, "  %-7s%s\n", subcommands[i]->name,
                subcommands[i]->summary);
    }
    fputs("\nExample:\n"
          "  snug trace -o jq.trace.json -- jq . data.json\n"
          "  snug gen -o jq.json jq.trace.json\n"
          "  snug run -p jq.json -- jq . other.json\n"
          "\nSee snug SUBCOMMAND --help, or man snug.\n",
          stream);
}

static void die_of_exhaustion(void)
{
    fputs("snug: out of memory\n", stderr);
    _exit(failure_status);
}

/* A file that snug opens must not take a closed stream's place. The command
 * still finds the stream closed. */
static void guard_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && errno == EBADF &&
            open("/dev/null", O_RDONLY | O_CLOEXEC) != stream) {
            _exit(failure_status);
        }
    }
}

int main(int count, char **words)
{
    /* "snug help gen" is "snug gen --help". */
    if (count == 3 && string_equal(words[1], "help")) {
        words[1] = TAKE(words[2], (char *)"--help");
    }
    struct suggestion suggestion = {.word = count > 1 ? words[1] : ""};
    const char *name = suggestion.word;

    memory_on_exhaustion(die_of_exhaustion);
    guard_closed_streams();
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (string_equal(name, subcommands[i]->name)) {
            failure_status =
                subcommands[i]->wraps ? STATUS_FAILED : STATUS_TROUBLE;
            relay_leave(subcommands[i]->run(count - 1, words + 1));
        }
        suggestion_consider(&suggestion, subcommands[i]->name);
    }
    if (string_equal(name, "--version")) {
        puts("snug " SNUG_VERSION);
        return 0;
    }
    if (string_equal(name, "--help") || string_equal(name, "-h") ||
        string_equal(name, "help")) {
        print_overview(stdout);
        return 0;
    }
    if (count < 2) {
        print_overview(stderr);
        return STATUS_TROUBLE;
    }
    cli_say("unknown subcommand '%s'", name);
    if (suggestion.best) {
        cli_detail("did you mean %s?", suggestion.best);
    } else {
        cli_detail("see snug --help");
    }
    return STATUS_TROUBLE;
}
