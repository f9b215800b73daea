#include "core/profile/profile_json.h"
#include "core/trace/trace_json.h"
#include "review/review.h"

json_object *subject_name_views(unsigned views)
{
    static const char *const names[VIEW_COUNT] = {
        [VIEW_SNUG] = "snug run", [VIEW_ENGINE] = "container"};
    json_object *list = json_new_array();

    for (enum policy_view view = 0; view < VIEW_COUNT; view++) {
        if (views & (1U << view)) {
            json_append(list, json_new_string(names[view]));
        }
    }
    return list;
}

static json_object *find_entries(const struct subject *subject)
{
    struct node root = node_root(subject->document, subject->path);

    return node_member(&root, "syscalls").value;
}

size_t subject_count_entries(const struct subject *subject)
{
    json_object *entries = find_entries(subject);

    return entries ? json_object_array_length(entries) : 0;
}

struct node subject_entry(const struct subject *subject, size_t index)
{
    return node_root(json_object_array_get_idx(find_entries(subject), index),
                     subject->path);
}

void subject_list_names(const struct node *entry, struct word_set *names)
{
    json_object *list = node_member(entry, "names").value;
    const char *single =
        json_object_get_string(node_member(entry, "name").value);

    for (size_t i = 0; list && i < json_object_array_length(list); i++) {
        word_set_add(
            names, json_object_get_string(json_object_array_get_idx(list, i)));
    }
    if (single && *single) {
        word_set_add(names, single);
    }
}

int subject_load(const char *path, enum subject_kind kind, notify_fn *warn,
                 struct subject *subject, struct error *error)
{
    subject->path = path;
    TRY(json_load(path, &subject->document, error));
    if (kind == SUBJECT_TRACE ||
        (kind == SUBJECT_EITHER && trace_recognise(subject->document))) {
        return trace_read(subject->document, path, &subject->trace, error);
    }
    TRY(profile_read(subject->document, path, warn, &subject->profile, error));
    for (enum policy_view view = 0; view < VIEW_COUNT; view++) {
        int result = policy_build(&subject->profile, view,
                                  &subject->policies[view], error);

        if (result < 0) {
            error_prefix(error, "%s", path);
            return result;
        }
    }
    return 0;
}

void subject_done(struct subject *subject)
{
    for (enum policy_view view = 0; view < VIEW_COUNT; view++) {
        policy_done(&subject->policies[view]);
    }
    profile_done(&subject->profile);
    trace_done(&subject->trace);
    json_object_put(subject->document);
}
