#include "cli/findings.h"
#include "review/review.h"

static int gather(int count, char **words, struct findings *findings,
                  struct error *error)
{
    const struct cli_option options[] = {FORMAT_OPTION(&findings->format), {0}};
    AUTO_ARRAY pattern_list patterns = {0};
    AUTO_SUBJECT subject = {0};
    char **rest = NULL;

    TRY(findings_parse(&subcommand_show, options, count, words, 1, 2, &rest,
                       error));
    if (rest[1]) {
        TRY(notation_parse(rest[1], &patterns, error));
    }
    TRY(subject_load(rest[0], SUBJECT_EITHER, cli_warn, &subject, error));
    review_show(&subject, &patterns, &findings->page);
    return 0;
}

static struct outcome run(int count, char **words)
{
    return findings_run(gather, count, words);
}

const struct subcommand subcommand_show = {
    .name = "show",
    .summary = "Summarise a trace or profile, or say why a call is in it",
    .usage = "  snug show [OPTION...] FILE [SYSCALL]\n",
    .examples = "  snug show jq.json\n"
                "  snug show mytool.trace.json socket\n",
    .run = run,
};
