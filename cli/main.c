#include "cli/cli.h"
#include "lib/util/library.h"
#include "process/job.h"
#include "process/unwind.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const struct subcommand *const subcommands[] = {
    &subcommand_trace, &subcommand_gen,  &subcommand_run,
    &subcommand_check, &subcommand_show, &subcommand_diff,
    &subcommand_audit, &subcommand_scan, &subcommand_profiles,
};

static int failure_status = STATUS_FAILED;

static void describe_usage(struct strbuf *out)
{
    strbuf_add(
        out,
        "snug makes seccomp profiles that fit, and runs tools under them.\n"
        "\nUsage: snug SUBCOMMAND [OPTION...]\n\n");
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        strbuf_add(out, "  %-10s%s\n", subcommands[i]->name,
                   subcommands[i]->summary);
    }
    strbuf_add(out, "\nExample:\n"
                    "  snug trace -o jq.trace.json -- jq . data.json\n"
                    "  snug gen -o jq.json jq.trace.json\n"
                    "  snug run -p jq.json -- jq . other.json\n"
                    "  snug run -p shell -- bash -c 'make test'\n"
                    "\nSee snug SUBCOMMAND --help, or man snug.\n");
}

/* Returns the exit status. */
static int print(const struct strbuf *text)
{
    struct error error;

    if (cli_print(text, &error) < 0) {
        cli_fail(&error);
        return STATUS_TROUBLE;
    }
    return 0;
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

/* For a subcommand that starts a command, which could write to the directories
 * in LD_LIBRARY_PATH. A tracer cannot stop halfway for want of a library. */
static int load_libraries(const struct subcommand *subcommand,
                          struct error *error)
{
    if (getenv("LD_LIBRARY_PATH")) {
        unwind_load_now();
        (void)library_load(LIBRARY_RESOLV, error);
    }
    if (subcommand == &subcommand_run) {
        return 0;
    }
    TRY(library_load(LIBRARY_ELF, error));
    return library_load(LIBRARY_RESOLV, error);
}

static void __attribute__((noreturn))
run(const struct subcommand *subcommand, int argc, char **argv)
{
    struct outcome outcome = {.status = cli_failure_status(subcommand)};
    struct error error;

    failure_status = outcome.status;
    if ((subcommand->wraps && load_libraries(subcommand, &error) < 0) ||
        subcommand->run(argc, argv, &outcome, &error) < 0) {
        cli_fail(&error);
    }
    cli_drain_messages();
    job_exit(outcome);
}

int main(int argc, char **argv)
{
    /* "snug help gen" is "snug gen --help". */
    if (argc == 3 && string_equal(argv[1], "help")) {
        argv[1] = TAKE(argv[2], (char *)"--help");
    }
    struct suggestion suggestion = {.word = argc > 1 ? argv[1] : ""};
    const char *name = suggestion.word;
    AUTO_STRBUF text = {0};

    memory_on_exhaustion(die_of_exhaustion);
    guard_closed_streams();
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (string_equal(name, subcommands[i]->name)) {
            run(subcommands[i], argc - 1, argv + 1);
        }
        suggestion_consider(&suggestion, subcommands[i]->name);
    }
    if (string_equal(name, "--version")) {
        strbuf_add(&text, "snug %s\n", SNUG_VERSION);
        return print(&text);
    }
    if (string_equal(name, "--help") || string_equal(name, "-h") ||
        string_equal(name, "help")) {
        describe_usage(&text);
        return print(&text);
    }
    if (argc < 2) {
        describe_usage(&text);
        (void)cli_write(STDERR_FILENO, &text);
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
