#include "review/access.h"

#include "core/access/set.h"

void access_show(const struct subject *subject, struct page *page)
{
    static const struct column columns[] = {
        {"kind", "Use", COLUMN_PLAIN},
        {"target", "Of", COLUMN_PLAIN},
        {0},
    };
    static const struct table table = {
        "access", "Files, ports and Unix sockets", NULL, columns};
    json_object *rows = page_add_table(page, &table);
    AUTO_WORDS words = {0};

    words_append(&words, &subject->profile.access.rules);
    array_each(workload, &subject->trace.workloads) {
        array_each(use, &workload->uses) {
            *array_push(&words) = access_abbreviate(*use, &workload->places);
        }
    }
    words_sort(&words);
    array_each(word, &words) {
        if (access_kind(*word) != ACCESS_VANISHED) {
            page_add_row(rows, "kind", access_kind_names[access_kind(*word)],
                         "target", access_target(*word));
        }
    }
    if (subject->profile.access.enforced) {
        page_note(page, "Only snug run applies the rules on files, ports and "
                        "Unix sockets.");
    }
}

void access_list_excess(const struct access_rules *more,
                        const struct access_rules *less, word_list *excess)
{
    AUTO_ACCESS_SET granted = access_set_of(&less->rules);

    if (less->enforced && !more->enforced) {
        words_add(excess, "every file, port and Unix socket");
    }
    array_each(rule, &more->rules) {
        if (less->enforced && !access_set_covers(&granted, *rule)) {
            words_push(excess, *rule);
        }
    }
}

static bool is_everything(const char *rule)
{
    static const char *const roots[] = {"/", "$HOME", "/home", "/root"};
    bool found = false;

    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        found |= string_equal(access_target(rule), roots[i]);
    }
    return found;
}

static bool is_also_written(const struct access_set *rules, const char *rule)
{
    AUTO_FREE char *writing = access_make(ACCESS_WRITE, access_target(rule));

    return access_set_covers(rules, writing) ||
           access_set_find_within(rules, writing);
}

static const char *fact_of(const struct access_set *rules, const char *rule)
{
    enum access_kind kind = access_kind(rule);

    if (access_is_engine_socket(rule) ||
        (kind == ACCESS_UNIX &&
         (access_covers(rule, "unix:/run/docker.sock") ||
          access_covers(rule, "unix:/var/run/docker.sock") ||
          access_covers(rule, "unix:/run/containerd/containerd.sock") ||
          access_covers(rule, "unix:/run/podman/podman.sock")))) {
        return "engine-socket";
    }
    if (kind == ACCESS_UNIX && *access_target(rule) == '@') {
        return "abstract-socket";
    }
    if (kind != ACCESS_LIST && is_everything(rule)) {
        return "whole-home";
    }
    return kind == ACCESS_EXEC && is_also_written(rules, rule)
               ? "writable-program"
               : NULL;
}

void access_gather_facts(const struct access_rules *access,
                         access_fact_list *facts)
{
    AUTO_ACCESS_SET rules = access_set_of(&access->rules);

    if (access->enforced) {
        array_push(facts)->name = "access-rules";
    }
    array_each(rule, &access->rules) {
        const char *name = fact_of(&rules, *rule);

        if (name) {
            *array_push(facts) = (struct access_fact){name, *rule};
        }
    }
}
