/* What the subcommands share: options in, words out. */
#pragma once

#include "core/base/error.h"
#include "core/base/words.h"
#include "core/process/launch.h"
#include "core/syscall/notation.h"

enum {
    STATUS_TROUBLE = 2
};

enum option_kind {
    OPTION_END,
    OPTION_FLAG,    /* bool */
    OPTION_STRING,  /* const char * */
    OPTION_LIST,    /* word_list; the option may be repeated */
    OPTION_CHOICE,  /* int, an index into the choices */
    OPTION_SECONDS, /* int64_t, in milliseconds */
};

struct cli_option {
    const char *name;
    char letter;
    enum option_kind kind;
    void *target;
    const char *placeholder;
    const char *help;
    const char *const *choices;
    size_t choice_count;
};

struct subcommand {
    const char *name;
    const char *summary;
    const char *usage;
    const char *examples;
    /* It runs a command: its options end at the first other word, and its own
     * failures have the status 125. */
    bool wraps;
    struct outcome (*run)(int count, char **words);
};

extern const struct subcommand subcommand_trace;
extern const struct subcommand subcommand_gen;
extern const struct subcommand subcommand_run;
extern const struct subcommand subcommand_check;
extern const struct subcommand subcommand_show;
extern const struct subcommand subcommand_diff;
extern const struct subcommand subcommand_audit;
extern const struct subcommand subcommand_scan;

/* Gives the words that are not options. It exits after --help. */
int cli_parse(const struct subcommand *subcommand,
              const struct cli_option *options, int count, char **words,
              char ***ret_rest, struct error *error);
int cli_misuse(const struct subcommand *subcommand, struct error *error,
               const char *format, ...) PRINTF_LIKE(3);

/* Parses what was given with --allow or --deny. */
int cli_parse_rules(const char *option, const word_list *rules,
                    pattern_list *patterns, word_list *access,
                    struct error *error);

/* Each writes one line to standard error, with control characters escaped. */
void cli_say(const char *format, ...) PRINTF_LIKE(1);
void cli_warn(const char *format, ...) PRINTF_LIKE(1);
void cli_detail(const char *format, ...) PRINTF_LIKE(1);
void cli_fail(const struct error *error);
/* Adds nothing for a command that succeeded. */
void cli_describe_failure(struct outcome outcome, const char *before,
                          struct text *out);
