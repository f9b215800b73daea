#include "cli/findings.h"
#include "review/review.h"

static int gather(int count, char **words, struct findings *findings,
                  struct error *error)
{
    int threshold = LEVEL_COUNT;
    const struct cli_option options[] = {
        FORMAT_OPTION(&findings->format),
        {"fail-on", 0, OPTION_CHOICE, &threshold, NULL,
         "exit 1 for a finding at this level or above", level_names,
         LEVEL_COUNT},
        {0},
    };
    AUTO_SUBJECT subject = {0};
    char **rest = NULL;
    int highest = -1;

    TRY(findings_parse(&subcommand_audit, options, count, words, 1, 1, &rest,
                       error));
    TRY(subject_load(rest[0], SUBJECT_PROFILE, cli_warn, &subject, error));
    TRY(review_audit(&subject, &findings->page, &highest, error));
    findings->found = highest >= threshold;
    return 0;
}

static struct outcome run(int count, char **words)
{
    return findings_run(gather, count, words);
}

const struct subcommand subcommand_audit = {
    .name = "audit",
    .summary = "Say what a profile leaves open",
    .usage = "  snug audit [OPTION...] PROFILE\n",
    .examples = "  snug audit jq.json\n"
                "  snug audit --fail-on high --format markdown jq.json\n",
    .run = run,
};
