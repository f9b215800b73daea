#include "cli/findings.h"
#include "review/review.h"

static int run(int argc, char **argv, struct outcome *outcome,
               struct error *error)
{
    AUTO_PAGE page = {0};
    int format = PAGE_TEXT;
    int threshold = LEVEL_COUNT;
    const struct cli_option options[] = {
        FORMAT_OPTION(&format),
        {"fail-on", 0, OPTION_CHOICE, &threshold, NULL,
         "exit 1 for a finding at this level or above", level_names,
         LEVEL_COUNT},
        {0},
    };
    AUTO_SUBJECT subject = {0};
    char **rest = NULL;
    int highest = -1;

    TRY(findings_parse(&subcommand_audit, options, argc, argv, 1, 1, &rest,
                       error));
    TRY(subject_load(rest[0], SUBJECT_PROFILE, cli_warn, &subject, error));
    TRY(review_audit(&subject, &page, &highest, error));
    return findings_print(&page, format, highest >= threshold, outcome, error);
}

const struct subcommand subcommand_audit = {
    .name = "audit",
    .summary = "Say what a profile leaves open",
    .usage = "  snug audit [OPTION...] PROFILE\n",
    .examples = "  snug audit jq.json\n"
                "  snug audit --fail-on high --format markdown jq.json\n",
    .run = run,
};
