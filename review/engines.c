#include "review/engines.h"

#include "lib/util/json_in.h"

enum {
    NAMES_SHOWN = 12
};

static const struct entry_key {
    const char *key;
    bool in_entry;
    enum level level;
    const char *difference;
} differences[] = {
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

static void find_entries(const struct node *root, const char *key,
                         struct strset *names)
{
    struct node entries = node_member(root, "syscalls");

    for (size_t i = 0;
         entries.value && i < json_object_array_length(entries.value); i++) {
        struct node entry = node_item(&entries, i);
        json_object *single = node_member(&entry, "name").value;
        AUTO_STRV list = {0};
        struct error ignored;

        if (!says_something(node_member(&entry, key).value)) {
            continue;
        }
        node_strv(MEMBER(&entry, "names"), &list, &ignored);
        array_each(name, &list) {
            strset_add(names, *name);
        }
        if (says_something(single)) {
            strset_add(names, json_object_get_string(single));
        }
    }
}

void engines_add_differences(const struct subject *subject, struct page *page,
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

    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        const struct entry_key *entry_key = &differences[i];
        AUTO_STRSET names = {0};
        AUTO_STRBUF summary = {0};

        if (entry_key->in_entry) {
            find_entries(&root, entry_key->key, &names);
        }
        if (entry_key->in_entry
                ? names.list.count == 0
                : !says_something(node_member(&root, entry_key->key).value)) {
            continue;
        }
        strv_join(&names.list, NAMES_SHOWN, &summary);
        json_set(page_add_row(rows, "level", level_names[entry_key->level],
                              "key", entry_key->key, "difference",
                              entry_key->difference, "summary",
                              strbuf_string(&summary)),
                 "calls", json_new_strv(&names.list));
        *highest =
            (int)entry_key->level > *highest ? (int)entry_key->level : *highest;
    }
}
