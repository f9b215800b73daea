#include "core/base/json_out.h"
#include "core/profile/profile_json.h"
#include "core/syscall/notation.h"

static json_object *new_test(const struct condition *condition, unsigned index)
{
    json_object *test = json_new_object();
    bool masked = condition_is_masked(condition);

    json_set(test, "index", json_new_unsigned(index));
    json_set(test, "op", json_new_string(condition_operator(condition)));
    json_set(test, "value",
             json_new_unsigned(masked ? condition->mask : condition->value));
    if (masked) {
        json_set(test, "valueTwo", json_new_unsigned(condition->value));
    }
    return test;
}

static void set_action(json_object *object, const char *key,
                       const char *errno_key, uint32_t action)
{
    json_set(object, key, json_new_string(action_name(action)));
    if (action_is_errno(action)) {
        json_set(object, errno_key,
                 json_new_unsigned(action & SECCOMP_RET_DATA));
    }
}

/* Returns the entry's list of names or numbers, still empty. */
static json_object *add_entry(json_object *entries, const struct rule *rule)
{
    const struct pattern *pattern = &rule->pattern;
    json_object *entry = json_append(entries, json_new_object());
    json_object *subjects = json_set(
        entry, pattern->syscall ? "names" : "numbers", json_new_array());
    AUTO_TEXT comment = {0};

    if (!pattern->syscall) {
        json_set(entry, "abi", json_new_string(abi_names[pattern->abi]));
    }
    set_action(entry, "action", "errnoRet", rule->action);
    if (pattern_is_conditional(pattern)) {
        json_object *tests = json_set(entry, "args", json_new_array());

        for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
            if (condition_is_set(&pattern->conditions[i])) {
                json_append(tests, new_test(&pattern->conditions[i], i));
            }
        }
        notation_format(pattern, &comment);
        text_add(&comment, ": ");
    }
    json_set(entry, "x-origin", json_new_string(origin_names[rule->origin]));
    if (rule->comment) {
        text_add(&comment, "%s", rule->comment);
        json_set(entry, "comment", json_new_string(comment.data));
    }
    return subjects;
}

static json_object *new_entries(const struct profile *profile, bool snug_only)
{
    json_object *entries = json_new_array();
    json_object *subjects = NULL;
    const struct rule *last = NULL;

    array_each(rule, &profile->rules) {
        const struct syscall *syscall = rule->pattern.syscall;

        if (rule->snug_only != snug_only) {
            continue;
        }
        if (!last || !rules_share_entry(last, rule)) {
            subjects = add_entry(entries, rule);
        }
        json_append(subjects, syscall
                                  ? json_new_string(syscall->name)
                                  : json_new_unsigned(rule->pattern.number));
        last = rule;
    }
    return entries;
}

static json_object *new_extension(const struct profile *profile)
{
    json_object *extension = json_new_object();

    json_set(extension, "version", json_new_unsigned(PROFILE_FORMAT_VERSION));
    if (profile->newest_known) {
        json_set(extension, "enosysAbove",
                 json_new_unsigned(profile->newest_known));
    }
    json_set(extension, "syscalls", new_entries(profile, true));
    if (profile->access.enforced) {
        json_set(extension, "access", json_new_words(&profile->access.rules));
    }
    if (profile->access.denied.count) {
        json_set(extension, "deniedAccess",
                 json_new_words(&profile->access.denied));
    }
    return extension;
}

void profile_write(const struct profile *profile, struct text *out)
{
    json_object *document = json_new_object();

    set_action(document, "defaultAction", "defaultErrnoRet",
               profile->default_action);
    json_object *listed = json_set(document, "architectures", json_new_array());
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (profile->abis & ABI_BIT(abi)) {
            json_append(listed, json_new_string(abis[abi].profile_name));
        }
    }
    json_set(document, "syscalls", new_entries(profile, false));
    json_set(document, "x-snug", new_extension(profile));
    json_finish(document, out);
}
