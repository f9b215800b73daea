/* snug show FILE RULE, for a file or network rule. */
#include "lib/access/hosts.h"
#include "lib/access/margin.h"
#include "lib/access/notation.h"
#include "lib/access/ports.h"
#include "lib/util/file.h"
#include "review/review.h"

static const char *const meanings[ACCESS_KIND_COUNT] = {
    [ACCESS_READ] = "reading files and listing directories, there and below",
    [ACCESS_LIST] = "listing directories, there and below",
    [ACCESS_WRITE] =
        "writing, creating, renaming and removing, there and below",
    [ACCESS_EXEC] = "executing and reading files, there and below",
    [ACCESS_UNIX] = "connecting to Unix sockets, there and below",
    [ACCESS_CONNECT] = "connecting and sending, at any address",
    [ACCESS_BIND] = "binding, at any address",
};

static bool covers(struct access_rule *rule, const struct access_rule *need)
{
    return access_set_covers(&(struct access_set){rule, 1}, need);
}

/* Whether one covers the other, or they share a port. */
static bool meets(struct access_rule *rule, const struct access_rule *asked)
{
    return covers(rule, asked) ||
           access_set_find_within(&(struct access_set){rule, 1}, asked);
}

static void add_rules(const struct profile_access *access,
                      const struct access_rule *asked,
                      const struct base_dirs *dirs, json_object *rows)
{
    array_each(rule, &access->rules) {
        AUTO_ACCESS here = access_expand(rule, dirs);
        AUTO_FREE char *name = access_format(rule);

        if (meets(&here, asked)) {
            page_add_row(
                rows, "rule", name, "effect",
                covers(&here, asked) ? "allows it" : "allows part", "meaning",
                rule->base == BASE_ABSTRACT
                    ? "connecting to every abstract socket"
                    : meanings[rule->kind],
                "reason", access_set_has(&access->from_events, rule) ? "an event named it" : access_margin_reason(rule) ?: "traced or given");
        }
    }
    array_each(denial, &access->denied) {
        AUTO_ACCESS here = access_expand(denial, dirs);
        AUTO_FREE char *name = access_format(denial);
        const struct access_set alone = {&here, 1};

        if (access_set_denies(&alone, asked) ||
            access_set_find_within(&alone, asked)) {
            page_add_row(rows, "rule", name, "effect", "denied", "meaning",
                         "gen never grants it", "reason", "--deny");
        }
    }
}

/* Returns whether one takes any of what was asked. */
static bool add_exceptions(const struct profile_access *access,
                           const struct access_rule *asked,
                           const struct base_dirs *dirs, json_object *rows)
{
    bool found = false;

    array_each(exception, &access->exceptions) {
        AUTO_ACCESS here = access_expand(exception, dirs);
        AUTO_FREE char *name = access_format(exception);
        const bool whole = path_within(asked->path, here.path);

        if (asked->base == here.base &&
            (here.kind == ACCESS_READ || asked->kind == ACCESS_WRITE) &&
            (whole || path_within(here.path, asked->path))) {
            page_add_row(rows, "rule", name, "effect",
                         whole ? "denied" : "denies part", "meaning",
                         "snug run covers it, whatever grants it", "reason",
                         "--deny");
            found = true;
        }
    }
    return found;
}

/* Returns whether they allow it. A port at any address is never whole. */
static bool add_hosts(const struct profile_access *access,
                      const struct access_rule *asked, json_object *rows)
{
    bool allowed = asked->kind == ACCESS_BIND;

    array_each(rule, &access->hosts) {
        AUTO_FREE char *name = access_format(rule);
        const bool whole = asked->host && host_covers(rule->host, asked->host);

        if (asked->kind == ACCESS_CONNECT &&
            asked->protocol == rule->protocol &&
            ports_hold(asked->ports, rule->ports.first) &&
            (whole || !asked->host || host_covers(asked->host, rule->host))) {
            page_add_row(rows, "rule", name, "effect",
                         whole ? "allows it" : "allows part", "meaning",
                         "connecting to that host, through the relay", "reason",
                         "traced or given");
            allowed |= whole;
        }
    }
    return allowed;
}

static void explain_profile(const struct profile_access *access,
                            const struct access_rule *given, struct page *page)
{
    static const struct column columns[] = {
        {"rule", "Rule", COLUMN_PLAIN},
        {"effect", "Effect", COLUMN_PLAIN},
        {"meaning", "Meaning", COLUMN_PLAIN},
        {"reason", "Reason", COLUMN_PLAIN},
        {0},
    };
    static const struct table table = {"accessRules", "Rules",
                                       "No rule names it.", columns};
    AUTO_BASE_DIRS dirs = {0};

    base_dirs_find(&dirs, NULL);
    AUTO_ACCESS asked = access_expand(given, &dirs);
    AUTO_ACCESS_SET granted = access_set_expand(&access->rules, &dirs);
    AUTO_FREE char *name = access_format(given);
    json_object *rows = page_add_table(page, &table);
    bool allowed = false;

    if (access->limits_hosts && asked.protocol) {
        allowed = add_hosts(access, &asked, rows);
    } else {
        /* A rule on a port holds for every host. */
        free(TAKE(asked.host, NULL));
        add_rules(access, &asked, &dirs, rows);
        allowed = !add_exceptions(access, &asked, &dirs, rows) &&
                  (!access->enforced || access_set_covers(&granted, &asked));
    }
    json_set(page->document, "allowed", json_new_flag(allowed));
    if (!access->enforced && !access->limits_hosts &&
        !access->exceptions.count) {
        page_note(page, "The profile limits no files or ports.");
        return;
    }
    page_note(page, "%s is %s.", name,
              allowed ? "allowed" : "not allowed as a whole");
    if (given->base <= BASE_ROOT) {
        page_note(page, "Variables take this shell's values, and links are not "
                        "followed. Give show the trace to see what used it.");
    }
}

/* A move counts for the file that it takes away, whatever the right. */
static bool is_behind(const struct access_rule *use, struct access_rule *asked)
{
    enum access_kind kind = use->kind < ACCESS_CREATE ? use->kind
                            : access_is_use(use)      ? ACCESS_WRITE
                                                      : asked->kind;
    struct access_rule need = access_as(use, kind);

    need.destination = NULL;
    return use->kind != ACCESS_VANISHED &&
           (need.protocol ? meets(&need, asked) : covers(asked, &need));
}

static void explain_trace(const struct trace *trace,
                          const struct access_rule *given, struct page *page)
{
    static const struct column columns[] = {
        {"use", "Use", COLUMN_PLAIN},
        {"workload", "Workload", COLUMN_PLAIN},
        {0},
    };
    static const struct table table = {"uses", "Uses that it covers",
                                       "No workload used it.", columns};
    json_object *rows = page_add_table(page, &table);
    const char *reason = access_margin_reason(given);

    array_each(workload, &trace->workloads) {
        AUTO_ACCESS asked = access_expand(given, &workload->dirs);

        array_each(use, &workload->uses) {
            if (is_behind(use, &asked)) {
                AUTO_ACCESS brief = access_abbreviate(use, &workload->dirs);
                AUTO_FREE char *name = access_format(&brief);

                page_add_row(rows, "use", name, "workload", workload->label);
            }
        }
        if (!workload->access) {
            page_note(page, "Workload '%s' was traced without --access.",
                      workload->label);
        }
    }
    if (reason) {
        page_note(page, "gen may add it unseen, for %s.", reason);
    }
}

void review_show_access(const struct subject *subject,
                        const struct access_rule *asked, struct page *page)
{
    bool trace = subject->trace.workloads.count > 0;
    const char *kind = trace ? "trace" : "profile";
    const char *machine = abi_names[trace ? subject->trace.architecture
                                          : subject->profile.machine];

    page_start(page, "snug-show", "%s: a %s for %s", subject->path, kind,
               machine);
    json_set(page->document, "kind", json_new_string(kind));
    json_set(page->document, "architecture", json_new_string(machine));
    if (trace) {
        explain_trace(&subject->trace, asked, page);
    } else {
        explain_profile(&subject->profile.access, asked, page);
    }
}
