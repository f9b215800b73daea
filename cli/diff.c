#include "cli/findings.h"
#include "cli/progress.h"
#include "review/review.h"

static int run(int argc, char **argv, struct outcome *outcome,
               struct error *error)
{
    AUTO_PAGE page = {0};
    int format = PAGE_TEXT;
    AUTO_STRV sites = {0};
    const struct cli_option options[] = {
        FORMAT_OPTION(&format),
        {"sites", 0, OPTION_LIST, &sites, "TRACE",
         .help = "say where this trace made each new call (repeatable)"},
        {0},
    };
    AUTO_SUBJECT old = {0};
    AUTO_SUBJECT new = {0};
    AUTO_TRACE merged = {0};
    char **rest = NULL;
    bool wider = false;

    TRY(findings_parse(&subcommand_diff, options, argc, argv, 2, 2, &rest,
                       error));
    TRY(subject_load(rest[0], SUBJECT_PROFILE, cli_warn, &old, error));
    TRY(subject_load(rest[1], SUBJECT_PROFILE, cli_warn, &new, error));
    array_each(path, &sites) {
        AUTO_SUBJECT shard = {0};

        TRY(subject_load(*path, SUBJECT_TRACE, cli_warn, &shard, error));
        merged.architecture = shard.trace.architecture;
        TRY(trace_absorb(&merged, &shard.trace, error));
    }
    trace_sort(&merged);
    TRY(review_diff(&old, &new, sites.count ? &merged : NULL, progress_show,
                    &page, &wider, error));
    return findings_print(&page, format, wider, outcome, error);
}

const struct subcommand subcommand_diff = {
    .name = "diff",
    .summary = "Compare two profiles; exit 1 if the new one allows more",
    .usage = "  snug diff [OPTION...] OLD NEW\n",
    .examples = "  snug diff committed.json fresh.json\n"
                "  snug diff --format markdown --sites all.trace.json old.json "
                "new.json\n",
    .run = run,
};
