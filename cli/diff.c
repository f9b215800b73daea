#include "cli/findings.h"
#include "review/review.h"

static int gather(int count, char **words, struct findings *findings,
                  struct error *error)
{
    AUTO_WORDS sites = {0};
    const struct cli_option options[] = {
        FORMAT_OPTION(&findings->format),
        {"sites", 0, OPTION_LIST, &sites, "TRACE",
         .help = "say where this trace made each new call (repeatable)"},
        {0},
    };
    AUTO_SUBJECT old = {0};
    AUTO_SUBJECT new = {0};
    AUTO_TRACE merged = {0};
    char **rest = NULL;

    TRY(findings_parse(&subcommand_diff, options, count, words, 2, 2, &rest,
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
    return review_diff(&old, &new, sites.count ? &merged : NULL,
                       &findings->page, &findings->found, error);
}

static struct outcome run(int count, char **words)
{
    return findings_run(gather, count, words);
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
