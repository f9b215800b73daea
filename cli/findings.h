/* What the subcommands that print findings share. */
#pragma once

#include "cli/cli.h"
#include "cli/render.h"

enum {
    STATUS_FINDING = 1
};

#define FORMAT_OPTION(target)                                  \
    {                                                          \
        "format", 0, OPTION_CHOICE, (target), NULL,            \
            "how to write (default: text)", page_format_names, \
            PAGE_FORMAT_COUNT                                  \
    }

/* Prints the page, and sets the status by whether something was found. */
int findings_print(struct page *page, int format, bool found,
                   struct outcome *outcome, struct error *error);
/* Like cli_parse, and checks how many operands there are. */
int findings_parse(const struct subcommand *subcommand,
                   const struct cli_option *options, int argc, char **argv,
                   size_t fewest, size_t most, char ***ret_rest,
                   struct error *error);
