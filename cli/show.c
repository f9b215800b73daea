#include "cli/findings.h"
#include "lib/access/notation.h"
#include "review/review.h"

#include <string.h>

static int run(int argc, char **argv, struct outcome *outcome,
               struct error *error)
{
    AUTO_PAGE page = {0};
    int format = PAGE_TEXT;
    const struct cli_option options[] = {FORMAT_OPTION(&format), {0}};
    AUTO_ARRAY pattern_list patterns = {0};
    AUTO_ACCESS_SET access = {0};
    AUTO_SUBJECT subject = {0};
    char **rest = NULL;

    TRY(findings_parse(&subcommand_show, options, argc, argv, 1, 2, &rest,
                       error));
    if (rest[1]) {
        TRY(strchr(rest[1], ':') ? access_parse(rest[1], &access, error)
                                 : notation_parse(rest[1], &patterns, error));
    }
    TRY(subject_load(rest[0], SUBJECT_EITHER, cli_warn, &subject, error));
    if (access.count) {
        review_show_access(&subject, access.items, &page);
    } else {
        review_show(&subject, &patterns, &page);
    }
    return findings_print(&page, format, false, outcome, error);
}

const struct subcommand subcommand_show = {
    .name = "show",
    .summary = "Summarise a trace or profile, or say why a call is in it",
    .usage = "  snug show [OPTION...] FILE [SYSCALL|RULE]\n",
    .examples = "  snug show jq.json\n"
                "  snug show mytool.trace.json socket\n"
                "  snug show mytool.trace.json write:out\n",
    .run = run,
};
