/* What the subcommands that print findings share. */
#pragma once

#include "cli/cli.h"
#include "review/page.h"

enum {
    STATUS_FINDING = 1
};

#define FORMAT_OPTION(target)                                  \
    {                                                          \
        "format", 0, OPTION_CHOICE, (target), NULL,            \
            "how to write (default: text)", page_format_names, \
            PAGE_FORMAT_COUNT                                  \
    }

struct findings {
    struct page page;
    int format;
    bool found; /* the exit status is to say so */
};

typedef int findings_fn(int count, char **words, struct findings *findings,
                        struct error *error);

struct outcome findings_run(findings_fn *gather, int count, char **words);
/* Like cli_parse, and checks how many other words there are. */
int findings_parse(const struct subcommand *subcommand,
                   const struct cli_option *options, int count, char **words,
                   size_t fewest, size_t most, char ***ret_rest,
                   struct error *error);
