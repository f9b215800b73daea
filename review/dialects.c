#include "review/dialects.h"

#include "core/base/json_in.h"

enum {
    NAMES_SHOWN = 12
};

static const struct dialect {
    const char *key;
    bool in_entry;
    enum level level;
    const char *difference;
} dialects[] = {
    {"includes", true, LEVEL_MEDIUM,
     "containerd ignores the condition, so the entry always applies"},
    {"excludes", true, LEVEL_MEDIUM,
     "containerd ignores the condition, so the entry always applies"},
    {"name", true, LEVEL_MEDIUM, "containerd drops the whole entry"},
    {"errno", true, LEVEL_LOW, "only Podman, CRI-O and snug read it"},
    {"archMap", false, LEVEL_LOW,
     "containerd ignores it, so a 32-bit call kills the thread"},
    {"defaultErrno", false, LEVEL_LOW, "only Podman, CRI-O and snug read it"},
    {"flags", false, LEVEL_LOW,
     "Docker 20.10 ignores them; runc 1.1 refuses some from containerd"},
};

static bool says_something(json_object *value)
{
    bool something = false;

    if (json_object_is_type(value, json_type_array)) {
        return json_object_array_length(value) > 0;
    }
    if (!json_object_is_type(value, json_type_object)) {
        return value && *json_object_get_string(value);
    }
    json_object_object_foreach(value, key, member) {
        (void)key;
        something |= says_something(member);
    }
    return something;
}

static void find_entries(const struct subject *subject, const char *key,
                         struct word_set *names)
{
    for (size_t i = 0; i < subject_count_entries(subject); i++) {
        struct node entry = subject_entry(subject, i);

        if (says_something(node_member(&entry, key).value)) {
            subject_list_names(&entry, names);
        }
    }
}

void dialects_add(const struct subject *subject, struct page *page,
                  int *highest)
{
    static const struct column columns[] = {
        {"level", "Level", COLUMN_STATUS},
        {"key", "Key", COLUMN_PLAIN},
        {"difference", "Difference", COLUMN_PLAIN},
        {"summary", "Calls", COLUMN_PLAIN},
        {0},
    };
    static const struct table table = {
        "engines", "What engines read differently", NULL, columns};
    json_object *rows = page_add_table(page, &table);
    struct node root = node_root(subject->document, subject->path);

    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        const struct dialect *dialect = &dialects[i];
        AUTO_WORD_SET names = {0};
        AUTO_TEXT summary = {0};

        if (dialect->in_entry) {
            find_entries(subject, dialect->key, &names);
        }
        if (dialect->in_entry
                ? names.list.count == 0
                : !says_something(node_member(&root, dialect->key).value)) {
            continue;
        }
        words_join(&names.list, NAMES_SHOWN, &summary);
        json_set(page_add_row(rows, "level", level_names[dialect->level], "key",
                              dialect->key, "difference", dialect->difference,
                              "summary", text_string(&summary)),
                 "calls", json_new_words(&names.list));
        *highest =
            (int)dialect->level > *highest ? (int)dialect->level : *highest;
    }
}
