#include "cli/cli.h"

#include "core/access/access.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

enum {
    OPTION_LIMIT = 24,
    FIRST_LONG_CODE = 256,
    HELP_COLUMN = 24,
    SECONDS_LIMIT = 2000000,
};

int cli_misuse(const struct subcommand *subcommand, struct error *error,
               const char *format, ...)
{
    AUTO_TEXT message = {0};
    va_list arguments;

    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    error_describe(error, 0, "%s", text_string(&message));
    error_advise(error, "see snug %s --help", subcommand->name);
    return -EINVAL;
}

static void list_choices(const struct cli_option *option, struct text *out)
{
    for (size_t i = 0; i < option->choice_count; i++) {
        text_add(out, "%s%s", i ? "|" : "", option->choices[i]);
    }
}

static void __attribute__((noreturn))
print_help(const struct subcommand *subcommand,
           const struct cli_option *options)
{
    printf("%s\n\nUsage:\n%s\nOptions:\n", subcommand->summary,
           subcommand->usage);
    for (const struct cli_option *option = options; option->kind; option++) {
        AUTO_TEXT form = {0};

        if (option->letter) {
            text_add(&form, "-%c, ", option->letter);
        }
        text_add(&form, "--%s %s", option->name, option->placeholder ?: "");
        list_choices(option, &form);
        if (form.length > HELP_COLUMN) {
            printf("  %s\n", form.data);
            text_done(&form);
        }
        printf("  %-*s %s\n", HELP_COLUMN, text_string(&form), option->help);
    }
    printf("\nExamples:\n%s", subcommand->examples);
    exit(0);
}

static int store_choice(const struct cli_option *option, const char *value,
                        struct error *error)
{
    AUTO_TEXT choices = {0};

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
        words_add(option->target, value);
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
                  const struct cli_option *options, const char *word,
                  struct error *error)
{
    AUTO_FREE char *name = string_format("%.*s", (int)strcspn(word, "="), word);
    struct suggestion suggestion = {.word = name + strspn(name, "-")};

    for (const struct cli_option *option = options; option->kind; option++) {
        suggestion_consider(&suggestion, option->name);
    }
    cli_misuse(subcommand, error, "unknown option '%s'", word);
    if (suggestion.best) {
        error_advise(error, "did you mean --%s?", suggestion.best);
    }
    return -EINVAL;
}

/* An abbreviation that works today would break when an option is added. */
static bool is_abbreviated(const struct cli_option *option, char **words)
{
    const char *word = words[optind - (optarg == words[optind - 1] ? 2 : 1)];

    return string_starts(word, "--") && !string_starts(word + 2, option->name);
}

static void build_tables(const struct cli_option *options, struct option *table,
                         struct text *letters)
{
    size_t count = 0;

    for (const struct cli_option *option = options; option->kind; option++) {
        bool takes_value = option->kind != OPTION_FLAG;

        table[count] =
            (struct option){option->name, takes_value, NULL,
                            option->letter ?: FIRST_LONG_CODE + (int)count};
        count++;
        if (option->letter) {
            text_add(letters, "%c%s", option->letter, takes_value ? ":" : "");
        }
    }
    table[count] = (struct option){"help", no_argument, NULL, 'h'};
}

int cli_parse(const struct subcommand *subcommand,
              const struct cli_option *options, int count, char **words,
              char ***ret_rest, struct error *error)
{
    struct option table[OPTION_LIMIT] = {0};
    bool given[OPTION_LIMIT] = {0};
    AUTO_TEXT letters = {0};

    text_add(&letters, "%s:h", subcommand->wraps ? "+" : "");
    build_tables(options, table, &letters);
    for (int code;
         (code = getopt_long(count, words, letters.data, table, NULL)) >= 0;) {
        size_t index = 0;

        if (code == 'h') {
            print_help(subcommand, options);
        }
        if (code == ':') {
            return cli_misuse(subcommand, error, "%s needs a value",
                              words[optind - 1]);
        }
        if (optarg == words[optind - 1] && string_equal(optarg, "--")) {
            cli_warn("%s takes -- for its value; is one missing?",
                     words[optind - 2]);
        }
        while (options[index].kind && table[index].val != code) {
            index++;
        }
        if (!options[index].kind) {
            const char letter[] = {'-', (char)optopt, '\0'};

            return reject(subcommand, options,
                          optopt > 0 && optopt < FIRST_LONG_CODE
                              ? letter
                              : words[optind - 1],
                          error);
        }
        if (is_abbreviated(&options[index], words)) {
            return cli_misuse(subcommand, error, "write --%s in full",
                              options[index].name);
        }
        TRY(store(&options[index], optarg, given[index], error));
        given[index] = true;
    }
    *ret_rest = words + optind;
    return 0;
}

int cli_parse_rules(const char *option, const word_list *rules,
                    pattern_list *patterns, word_list *access,
                    struct error *error)
{
    array_each(rule, rules) {
        AUTO_FREE char *parsed = NULL;
        int result = strchr(*rule, ':')
                         ? access_parse(*rule, &parsed, error)
                         : notation_parse(*rule, patterns, error);

        if (result < 0) {
            error_prefix(error, "%s '%s'", option, *rule);
            return result;
        }
        if (parsed) {
            words_add(access, parsed);
        }
    }
    return 0;
}
