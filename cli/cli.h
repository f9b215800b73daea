/* What the subcommands share: options in, text out. */
#pragma once

#include "lib/syscall/notation.h"
#include "lib/util/error.h"
#include "lib/util/strv.h"
#include "process/outcome.h"

enum {
    STATUS_TROUBLE = 2
};

enum option_kind {
    OPTION_END,
    OPTION_FLAG,    /* bool */
    OPTION_STRING,  /* const char * */
    OPTION_LIST,    /* strv; the option may be repeated */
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
    /* It runs a command: its options end at the first operand, and its own
     * failures have the status 125. */
    bool wraps;
    /* The outcome starts as a failure of snug's own. */
    int (*run)(int argc, char **argv, struct outcome *outcome,
               struct error *error);
};

extern const struct subcommand subcommand_trace;
extern const struct subcommand subcommand_gen;
extern const struct subcommand subcommand_run;
extern const struct subcommand subcommand_check;
extern const struct subcommand subcommand_show;
extern const struct subcommand subcommand_diff;
extern const struct subcommand subcommand_audit;
extern const struct subcommand subcommand_scan;
extern const struct subcommand subcommand_profiles;

/* Gives the operands. It exits after --help. */
int cli_parse(const struct subcommand *subcommand,
              const struct cli_option *options, int argc, char **argv,
              char ***ret_rest, struct error *error);
int cli_misuse(const struct subcommand *subcommand, struct error *error,
               const char *format, ...) PRINTF_LIKE(3);

/* The status with which it reports a failure of its own. */
int cli_failure_status(const struct subcommand *subcommand);

/* Writes all of the content, or returns -1 and sets errno. */
int cli_write(int fd, const struct strbuf *content);
/* Writes to standard output. Use this and not stdio, which hides a failure. */
int cli_print(const struct strbuf *content, struct error *error);

/* Each writes one line to standard error, with control characters escaped. */
void cli_say(const char *format, ...) PRINTF_LIKE(1);
void cli_warn(const char *format, ...) PRINTF_LIKE(1);
void cli_detail(const char *format, ...) PRINTF_LIKE(1);
void cli_fail(const struct error *error);
/* From the first of these on, no message waits for its reader; see spool.h. */
void cli_spool_messages(void);
void cli_drain_messages(void);
/* Adds nothing for a command that succeeded. */
void cli_describe_failure(struct outcome outcome, const char *before,
                          struct strbuf *out);
