#include "tracer/scan/scan.h"

#include "cli/findings.h"
#include "core/syscall/describe.h"
#include "review/review.h"

#include <unistd.h>

enum {
    ROUTE_SHOWN = 5
};

/* A call that a rule refuses was thought of, and is no gap. */
static bool is_gap(const struct policy *policy, enum abi abi, uint32_t number)
{
    return policy_clauses(policy, abi, number).count == 0 &&
           !action_permits(policy_fallback(policy, abi, number));
}

static void add_call(const struct scan *scan, const struct reachable *call,
                     json_object *rows)
{
    size_t first =
        call->route.count > ROUTE_SHOWN ? call->route.count - ROUTE_SHOWN : 0;
    AUTO_TEXT name = {0};
    AUTO_TEXT through = {0};

    describe_name(syscall_by_number(scan->abi, call->number), call->number,
                  &name);
    for (size_t i = first; i < call->route.count; i++) {
        text_separate(&through, " > ");
        text_add(&through, "%s", call->route.items[i]);
    }
    json_object *row =
        page_add_row(rows, "name", name.data, "through", text_string(&through));
    json_set(row, "number", json_new_unsigned(call->number));
    json_set(row, "route", json_new_words(&call->route));
}

static void fill_page(const struct scan *scan, const struct subject *subject,
                      struct findings *findings)
{
    static const struct column call_columns[] = {
        {"name", "Syscall", COLUMN_PLAIN},
        {"through", "Reached through", COLUMN_PLAIN},
        {0},
    };
    static const struct table all = {"reachable", "Reachable", NULL,
                                     call_columns};
    static const struct table gaps = {
        "gaps", "Reachable but not allowed: workloads still to write",
        "The profile has a rule for each of them.", call_columns};
    static const struct column unresolved_columns[] = {
        {"reason", "Reason", COLUMN_PLAIN},
        {0},
    };
    static const struct table unresolved = {"unresolved",
                                            "What the scan could not follow",
                                            NULL, unresolved_columns};
    struct page *page = &findings->page;

    page_start(page, "snug-scan", "%s can reach %zu syscall%s, in %zu file%s",
               scan->files.items[0], scan->calls.count,
               string_plural(scan->calls.count), scan->files.count,
               string_plural(scan->files.count));
    json_set(page->document, "architecture",
             json_new_string(abi_names[scan->abi]));
    json_set(page->document, "files", json_new_words(&scan->files));
    json_object *reachable =
        subject ? json_set(page->document, all.key, json_new_array())
                : page_add_table(page, &all);
    json_object *missing = subject ? page_add_table(page, &gaps) : NULL;
    array_each(call, &scan->calls) {
        add_call(scan, call, reachable);
        if (subject &&
            is_gap(&subject->policies[VIEW_SNUG], scan->abi, call->number)) {
            add_call(scan, call, missing);
            findings->found = true;
        }
    }
    json_object *reasons = page_add_table(page, &unresolved);
    array_each(reason, &scan->unresolved) {
        page_add_row(reasons, "reason", *reason);
    }
    page_note(page, "The scan finds names, not argument values. Reachable does "
                    "not mean that any input gets there.");
}

static int gather(int count, char **words, struct findings *findings,
                  struct error *error)
{
    const char *profile = NULL;
    const struct cli_option options[] = {
        FORMAT_OPTION(&findings->format),
        {"profile", 'p', OPTION_STRING, &profile, "PROFILE",
         .help = "list what it does not allow; exit 1 if there is any"},
        {0},
    };
    AUTO_SUBJECT subject = {0};
    AUTO_FREE char *path = NULL;
    AUTO_SCAN scan = {0};
    char **rest = NULL;

    TRY(findings_parse(&subcommand_scan, options, count, words, 1, 1, &rest,
                       error));
    if (profile) {
        TRY(subject_load(profile, SUBJECT_PROFILE, cli_warn, &subject, error));
    }
    if (access(*rest, F_OK) == 0 || launch_find_program(*rest, &path) < 0) {
        path = string_copy(*rest);
    }
    TRY(scan_program(path, &scan, error));
    if (profile && !(subject.profile.abis & ABI_BIT(scan.abi))) {
        return error_set(error, EINVAL, "%s is for %s, which %s does not cover",
                         path, abi_names[scan.abi], profile);
    }
    fill_page(&scan, profile ? &subject : NULL, findings);
    return 0;
}

static struct outcome run(int count, char **words)
{
    return findings_run(gather, count, words);
}

const struct subcommand subcommand_scan = {
    .name = "scan",
    .summary = "Find the syscalls that a program can reach, without running it",
    .usage = "  snug scan [OPTION...] PROGRAM\n",
    .examples = "  snug scan ./mytool\n"
                "  snug scan -p mytool.json ./mytool\n",
    .run = run,
};
