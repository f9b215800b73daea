#include "cli/cli.h"

#include <getopt.h>
#include <string.h>

enum {
    OPTION_LIMIT = 32,
    FIRST_LONG_CODE = 256,
    HELP_COLUMN = 24,
    SECONDS_LIMIT = 2000000,
};

int cli_misuse(const struct subcommand *subcommand, struct error *error,
               const char *format, ...)
{
    AUTO_STRBUF message = {0};

    STRBUF_ADD_VARARGS(&message, format);
    error_describe(error, 0, "%s", strbuf_string(&message));
    error_advise(error, "see snug %s --help", subcommand->name);
    return -EINVAL;
}

int cli_failure_status(const struct subcommand *subcommand)
{
    return subcommand->wraps ? STATUS_FAILED : STATUS_TROUBLE;
}

static void list_choices(const struct cli_option *option, struct strbuf *out)
{
    for (size_t i = 0; i < option->choice_count; i++) {
        strbuf_add(out, "%s%s", i ? "|" : "", option->choices[i]);
    }
}

/* Returns the exit status. */
static int print_help(const struct subcommand *subcommand,
                      const struct cli_option *options)
{
    AUTO_STRBUF help = {0};
    struct error error;

    strbuf_add(&help, "%s\n\nUsage:\n%s\nOptions:\n", subcommand->summary,
               subcommand->usage);
    for (const struct cli_option *option = options; option->kind; option++) {
        AUTO_STRBUF form = {0};

        if (option->letter) {
            strbuf_add(&form, "-%c, ", option->letter);
        }
        strbuf_add(&form, "--%s %s", option->name, option->placeholder ?: "");
        list_choices(option, &form);
        if (form.length > HELP_COLUMN) {
            strbuf_add(&help, "  %s\n", form.data);
            strbuf_done(&form);
        }
        strbuf_add(&help, "  %-*s %s\n", HELP_COLUMN, strbuf_string(&form),
                   option->help);
    }
    strbuf_add(&help, "\nExamples:\n%s", subcommand->examples);
    if (cli_print(&help, &error) < 0) {
        cli_fail(&error);
        return cli_failure_status(subcommand);
    }
    return 0;
}

static int store_choice(const struct cli_option *option, const char *value,
                        struct error *error)
{
    AUTO_STRBUF choices = {0};

    for (size_t i = 0; i < option->choice_count; i++) {
        if (string_equal(value, option->choices[i])) {
            *(int *)option->target = (int)i;
            return 0;
        }
    }
    list_choices(option, &choices);
    return error_set(error, EINVAL, "--%s takes %s, not '%s'", option->name,
                     choices.data, value);
}

static int store_seconds(const struct cli_option *option, const char *value,
                         struct error *error)
{
    char *end = NULL;
    double seconds = strtod(value, &end);

    if (*end || !(seconds >= 0 && seconds <= SECONDS_LIMIT)) {
        return error_set(error, EINVAL,
                         "--%s takes a number of seconds, not '%s'",
                         option->name, value);
    }
    *(int64_t *)option->target = (int64_t)(seconds * 1000);
    return 0;
}

static int store(const struct cli_option *option, const char *value,
                 bool repeated, struct error *error)
{
    if (option->kind == OPTION_FLAG) {
        *(bool *)option->target = true;
        return 0;
    }
    if (!*value) {
        return error_set(error, EINVAL, "--%s needs a value", option->name);
    }
    if (option->kind == OPTION_LIST) {
        strv_add(option->target, value);
        return 0;
    }
    /* Letting the last one win could drop a profile unnoticed. */
    if (repeated) {
        return error_set(error, EINVAL, "--%s is given twice", option->name);
    }
    if (option->kind == OPTION_STRING) {
        *(const char **)option->target = value;
        return 0;
    }
    return option->kind == OPTION_CHOICE ? store_choice(option, value, error)
                                         : store_seconds(option, value, error);
}

static int reject(const struct subcommand *subcommand,
                  const struct cli_option *options, const char *arg,
                  struct error *error)
{
    AUTO_FREE char *name = string_format("%.*s", (int)strcspn(arg, "="), arg);
    struct suggestion suggestion = {.word = name + strspn(name, "-")};

    for (const struct cli_option *option = options; option->kind; option++) {
        suggestion_consider(&suggestion, option->name);
    }
    cli_misuse(subcommand, error, "unknown option '%s'", arg);
    if (suggestion.best) {
        error_advise(error, "did you mean --%s?", suggestion.best);
    }
    return -EINVAL;
}

/* An abbreviation that works today would break when an option is added. */
static bool is_abbreviated(const struct cli_option *option, char **argv)
{
    const char *arg = argv[optind - (optarg == argv[optind - 1] ? 2 : 1)];

    return string_starts(arg, "--") && !string_starts(arg + 2, option->name);
}

static void build_tables(const struct cli_option *options, struct option *table,
                         struct strbuf *letters)
{
    size_t count = 0;

    for (const struct cli_option *option = options; option->kind; option++) {
        bool takes_value = option->kind != OPTION_FLAG;

        table[count] = (struct option){
            .name = option->name,
            .has_arg = takes_value,
            .val = option->letter ?: FIRST_LONG_CODE + (int)count};
        count++;
        if (option->letter) {
            strbuf_add(letters, "%c%s", option->letter, takes_value ? ":" : "");
        }
    }
    table[count] = (struct option){.name = "help", .val = 'h'};
}

int cli_parse(const struct subcommand *subcommand,
              const struct cli_option *options, int argc, char **argv,
              char ***ret_rest, struct error *error)
{
    struct option table[OPTION_LIMIT] = {0};
    bool given[OPTION_LIMIT] = {0};
    AUTO_STRBUF letters = {0};

    strbuf_add(&letters, "%s:h", subcommand->wraps ? "+" : "");
    build_tables(options, table, &letters);
    for (int code;
         (code = getopt_long(argc, argv, letters.data, table, NULL)) >= 0;) {
        size_t index = 0;

        if (code == 'h') {
            exit(print_help(subcommand, options));
        }
        if (code == ':') {
            return cli_misuse(subcommand, error, "%s needs a value",
                              argv[optind - 1]);
        }
        if (optarg == argv[optind - 1] && string_equal(optarg, "--")) {
            cli_warn("%s takes -- for its value; is one missing?",
                     argv[optind - 2]);
        }
        while (options[index].kind && table[index].val != code) {
            index++;
        }
        if (!options[index].kind) {
            const char letter[] = {'-', (char)optopt, '\0'};

            return reject(subcommand, options,
                          optopt > 0 && optopt < FIRST_LONG_CODE
                              ? letter
                              : argv[optind - 1],
                          error);
        }
        if (is_abbreviated(&options[index], argv)) {
            return cli_misuse(subcommand, error, "write --%s in full",
                              options[index].name);
        }
        TRY(store(&options[index], optarg, given[index], error));
        given[index] = true;
    }
    *ret_rest = argv + optind;
    return 0;
}
