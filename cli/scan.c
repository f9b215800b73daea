#include "scan/scan.h"

#include "cli/findings.h"
#include "cli/progress.h"
#include "lib/syscall/describe.h"
#include "process/exec.h"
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
    AUTO_STRBUF name = {0};
    AUTO_STRBUF through = {0};

    describe_name(syscall_by_number(scan->abi, call->number), call->number,
                  &name);
    for (size_t i = first; i < call->route.count; i++) {
        strbuf_separate(&through, " > ");
        strbuf_add(&through, "%s", call->route.items[i]);
    }
    json_object *row = page_add_row(rows, "name", name.data, "through",
                                    strbuf_string(&through));
    json_set(row, "number", json_new_unsigned(call->number));
    json_set(row, "route", json_new_strv(&call->route));
}

/* Returns whether the profile leaves a gap. */
static bool fill_page(const struct scan *scan, const struct subject *subject,
                      struct page *page)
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

    page_start(page, "snug-scan", "%s can reach %zu syscall%s, in %zu file%s",
               scan->files.items[0], scan->calls.count,
               string_plural(scan->calls.count), scan->files.count,
               string_plural(scan->files.count));
    json_set(page->document, "architecture",
             json_new_string(abi_names[scan->abi]));
    json_set(page->document, "files", json_new_strv(&scan->files));
    json_object *reachable =
        subject ? json_set(page->document, all.key, json_new_array())
                : page_add_table(page, &all);
    json_object *missing = subject ? page_add_table(page, &gaps) : NULL;
    array_each(call, &scan->calls) {
        add_call(scan, call, reachable);
        if (subject && is_gap(plan_policy(&subject->plans[ENFORCER_SNUG]),
                              scan->abi, call->number)) {
            add_call(scan, call, missing);
        }
    }
    json_object *reasons = page_add_table(page, &unresolved);
    array_each(reason, &scan->unresolved) {
        page_add_row(reasons, "reason", *reason);
    }
    page_note(page, "The scan finds names, not argument values. Reachable does "
                    "not mean that any input gets there.");
    return missing && json_object_array_length(missing) > 0;
}

static int run(int argc, char **argv, struct outcome *outcome,
               struct error *error)
{
    AUTO_PAGE page = {0};
    int format = PAGE_TEXT;
    const char *profile = NULL;
    const struct cli_option options[] = {
        FORMAT_OPTION(&format),
        {"profile", 'p', OPTION_STRING, &profile, "PROFILE",
         .help = "list what it does not allow; exit 1 if there is any"},
        {0},
    };
    AUTO_SUBJECT subject = {0};
    AUTO_FREE char *path = NULL;
    AUTO_SCAN scan = {0};
    char **rest = NULL;

    TRY(findings_parse(&subcommand_scan, options, argc, argv, 1, 1, &rest,
                       error));
    if (profile) {
        TRY(subject_load(profile, SUBJECT_PROFILE, cli_warn, &subject, error));
    }
    if (access(*rest, F_OK) == 0 || exec_find_program(*rest, &path) < 0) {
        path = string_copy(*rest);
    }
    TRY(scan_program(path, progress_show, &scan, error));
    if (profile && !(subject.profile.abis & ABI_BIT(scan.abi))) {
        return error_set(error, EINVAL, "%s is for %s, which %s does not cover",
                         path, abi_names[scan.abi], profile);
    }
    bool has_gaps = fill_page(&scan, profile ? &subject : NULL, &page);
    return findings_print(&page, format, has_gaps, outcome, error);
}

const struct subcommand subcommand_scan = {
    .name = "scan",
    .summary = "Find the syscalls that a program can reach, without running it",
    .usage = "  snug scan [OPTION...] PROGRAM\n",
    .examples = "  snug scan ./mytool\n"
                "  snug scan -p mytool.json ./mytool\n",
    .run = run,
};
