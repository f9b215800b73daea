#include "review/dormant.h"

#include "core/profile/entry_scope.h"

static bool is_grant(const struct node *entry)
{
    const char *action =
        json_object_get_string(node_member(entry, "action").value) ?: "";

    return string_equal(action, "SCMP_ACT_ALLOW") ||
           string_equal(action, "SCMP_ACT_LOG");
}

/* They are compared as text, which errs towards reporting a change. */
static void describe(const struct node *entry, const char *name,
                     struct text *out)
{
    text_add(out, "%s", name);
    for (const char *const *key = KEYS("args", "includes", "excludes"); *key;
         key++) {
        const char *value = json_object_to_json_string_ext(
            node_member(entry, *key).value, JSON_C_TO_STRING_PLAIN);

        if (!string_equal(value, "null") && !string_equal(value, "[]") &&
            !string_equal(value, "{}")) {
            text_add(out, ", %s %s", *key, value);
        }
    }
}

static bool allows_whole(const struct subject *subject, const char *name)
{
    const struct policy *policy = &subject->policies[VIEW_ENGINE];
    const struct syscall *syscall = syscall_by_name(name);
    enum abi host = subject->profile.host;

    if (!syscall || syscall->numbers[host] == SYSCALL_ABSENT) {
        return action_permits(policy->default_action);
    }
    struct clause_span span =
        policy_clauses(policy, host, syscall_number(syscall, host));
    return span.count ? action_permits(span.items->action) &&
                            !pattern_is_conditional(&span.items->pattern)
                      : action_permits(policy->default_action);
}

/* Leaves out grants of what the other profile, if any, allows outright. */
static void list_dormant(const struct subject *subject,
                         const struct subject *other, bool grants,
                         struct word_set *dormant)
{
    for (size_t i = 0; i < subject_count_entries(subject); i++) {
        struct node entry = subject_entry(subject, i);
        AUTO_WORD_SET names = {0};
        struct error ignored;
        bool applies = true;

        entry_applies(&entry, subject->profile.host, &applies, &ignored);
        subject_list_names(&entry, &names);
        array_each(name, &names.list) {
            AUTO_TEXT what = {0};

            if (is_grant(&entry) == grants &&
                (!applies || !syscall_by_name(*name)) &&
                !(other && allows_whole(other, *name))) {
                describe(&entry, *name, &what);
                word_set_add(dormant, text_string(&what));
            }
        }
    }
}

static void add_difference(const struct subject *with,
                           const struct subject *without, bool grants,
                           word_list *excess)
{
    AUTO_WORD_SET own = {0};
    AUTO_WORD_SET other = {0};

    list_dormant(with, grants ? without : NULL, grants, &own);
    list_dormant(without, NULL, grants, &other);
    array_each(entry, &own.list) {
        if (!word_set_has(&other, *entry)) {
            *array_push(excess) =
                string_format("%s%s", grants ? "" : "no refusal of ", *entry);
        }
    }
}

void dormant_list_excess(const struct subject *more, const struct subject *less,
                         word_list *excess)
{
    add_difference(more, less, true, excess);
    if (action_permits(more->profile.default_action)) {
        add_difference(less, more, false, excess);
    }
}
