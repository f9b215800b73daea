#include "review/access_rules.h"

#include "lib/access/notation.h"

void access_rules_show(const struct subject *subject, struct page *page)
{
    static const struct column columns[] = {
        {"kind", "Use", COLUMN_PLAIN},
        {"target", "Of", COLUMN_PLAIN},
        {0},
    };
    static const struct table table = {
        "access", "Files, ports and Unix sockets", NULL, columns};
    json_object *rows = page_add_table(page, &table);
    AUTO_ACCESS_SET rules = {0};

    access_set_append(&rules, &subject->plans[ENFORCER_SNUG].access);
    array_each(workload, &subject->trace.workloads) {
        array_each(use, &workload->uses) {
            *array_push(&rules) = access_abbreviate(use, &workload->dirs);
        }
    }
    access_set_sort(&rules);
    array_each(rule, &rules) {
        AUTO_FREE char *target = access_format_target(rule);

        if (rule->kind != ACCESS_VANISHED) {
            page_add_row(rows, "kind", access_kind_names[rule->kind], "target",
                         target);
        }
    }
    if (subject->profile.access.enforced) {
        page_note(page, "Only snug run applies the rules on files, ports and "
                        "Unix sockets.");
    }
}

void access_rules_list_excess(const struct plan *more, const struct plan *less,
                              strv *excess)
{
    if (less->limits_access && !more->limits_access) {
        strv_add(excess, "every file, port and Unix socket");
    }
    array_each(rule, &more->access) {
        /* exec: lets a file be read, but unlike read: it lists no directory. */
        const struct access_rule need = access_as(
            rule, rule->kind == ACCESS_READ ? ACCESS_LIST : rule->kind);

        if (less->limits_access && !(access_set_covers(&less->access, rule) &&
                                     access_set_covers(&less->access, &need))) {
            *array_push(excess) = access_format(rule);
        }
    }
}

static bool covers_engine_socket(const struct access_rule *rule)
{
    static const char *const sockets[] = {
        "/run/docker.sock", "/var/run/docker.sock",
        "/run/containerd/containerd.sock", "/run/podman/podman.sock"};
    const struct access_set alone = {(struct access_rule *)rule, 1};
    bool found = access_is_engine_socket(rule);

    for (size_t i = 0; i < COUNT_OF(sockets); i++) {
        AUTO_ACCESS socket = access_of_path(ACCESS_UNIX, sockets[i]);

        found |= access_set_covers(&alone, &socket);
    }
    return found;
}

static bool covers_home(const struct access_rule *rule)
{
    return ((rule->base == BASE_HOME || rule->base == BASE_ROOT) &&
            !*rule->path) ||
           (rule->base == BASE_ROOT && (string_equal(rule->path, "/home") ||
                                        string_equal(rule->path, "/root")));
}

static const char *fact_of(const struct access_set *rules,
                           const struct access_rule *rule)
{
    const struct access_rule writing = access_as(rule, ACCESS_WRITE);

    if (covers_engine_socket(rule)) {
        return "engine-socket";
    }
    if (rule->base == BASE_ABSTRACT) {
        return "abstract-socket";
    }
    if (rule->kind != ACCESS_LIST && covers_home(rule)) {
        return "whole-home";
    }
    return rule->kind == ACCESS_EXEC &&
                   (access_set_covers(rules, &writing) ||
                    access_set_find_within(rules, &writing))
               ? "writable-program"
               : NULL;
}

void access_rules_gather_facts(const struct plan *plan, access_fact_list *facts)
{
    if (plan->limits_access) {
        array_push(facts)->name = "access-rules";
    }
    array_each(rule, &plan->access) {
        const char *name = fact_of(&plan->access, rule);

        if (name) {
            *array_push(facts) = (struct access_fact){name, rule};
        }
    }
}
