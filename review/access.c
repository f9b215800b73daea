#include "review/access.h"

void access_show(const struct subject *subject, struct page *page)
{
    static const struct table table = {
        "access",
        "Files, ports and Unix sockets",
        NULL,
        {{"kind", "Use", COLUMN_PLAIN}, {"target", "Of", COLUMN_PLAIN}}};
    json_object *rows = page_add_table(page, &table);
    AUTO_WORDS words = {0};

    array_each(rule, &subject->profile.access.rules) {
        *array_push(&words) = string_copy(*rule);
    }
    array_each(workload, &subject->trace.workloads) {
        array_each(use, &workload->uses) {
            *array_push(&words) = access_abbreviate(*use, &workload->places);
        }
    }
    words_sort(&words);
    array_each(word, &words) {
        if (access_kind(*word) != ACCESS_VANISHED &&
            (word == words.items || !string_equal(*word, word[-1]))) {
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
    if (less->enforced && !more->enforced) {
        words_add(excess, "every file, port and Unix socket");
    }
    array_each(rule, &more->rules) {
        if (less->enforced && !access_any_covers(&less->rules, *rule)) {
            *array_push(excess) = string_copy(*rule);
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

static bool is_also_written(const struct access_rules *access, const char *rule)
{
    array_each(other, &access->rules) {
        if (access_kind(*other) == ACCESS_WRITE &&
            (access_path_within(access_target(rule), access_target(*other)) ||
             access_path_within(access_target(*other), access_target(rule)))) {
            return true;
        }
    }
    return false;
}

static const char *fact_of(const struct access_rules *access, const char *rule)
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
    return kind == ACCESS_EXEC && is_also_written(access, rule)
               ? "writable-program"
               : NULL;
}

void access_gather_facts(const struct access_rules *access, word_list *facts)
{
    if (access->enforced) {
        words_add(facts, "access-rules");
    }
    array_each(rule, &access->rules) {
        if (fact_of(access, *rule)) {
            words_add(facts, fact_of(access, *rule));
        }
    }
}

void access_add_evidence(const struct access_rules *access, const char *fact,
                         word_list *evidence)
{
    array_each(rule, &access->rules) {
        if (string_equal(fact_of(access, *rule) ?: "", fact)) {
            words_add(evidence, *rule);
        }
    }
}
