#include "lib/access/notation.h"
#include "lib/profile/profile_json.h"
#include "lib/syscall/notation.h"
#include "lib/util/json_out.h"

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

static void set_tests(const struct rule *rule, json_object *entry)
{
    const struct pattern *pattern = &rule->pattern;
    json_object *tests = pattern_is_conditional(pattern)
                             ? json_set(entry, "args", json_new_array())
                             : NULL;

    for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
        if (condition_is_set(&pattern->conditions[i])) {
            json_append(tests, new_test(&pattern->conditions[i], i));
        }
    }
    selector_write(&rule->selector, entry);
}

void profile_describe_entry(const char *name, const struct rule *rule,
                            struct strbuf *out)
{
    AUTO_JSON *entry = json_new_object();

    set_tests(rule, entry);
    strbuf_add(out, "%s", name);
    json_object_object_foreach(entry, key, value) {
        strbuf_add(
            out, ", %s %s", key,
            json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN));
    }
}

/* Returns the entry's list of names or numbers, still empty. */
static json_object *add_entry(json_object *entries, const struct rule *rule,
                              bool named)
{
    const struct pattern *pattern = &rule->pattern;
    json_object *entry = json_append(entries, json_new_object());
    json_object *subjects =
        json_set(entry, named ? "names" : "numbers", json_new_array());
    AUTO_STRBUF comment = {0};

    if (!named) {
        json_set(entry, "abi", json_new_string(abi_names[pattern->abi]));
    }
    set_action(entry, "action", "errnoRet", rule->action);
    set_tests(rule, entry);
    json_set(entry, "x-origin", json_new_string(origin_names[rule->origin]));
    if (pattern->syscall && pattern_is_conditional(pattern)) {
        notation_format(pattern, &comment);
        strbuf_add(&comment, ": ");
    }
    if (rule->comment) {
        strbuf_add(&comment, "%s", rule->comment);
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
            subjects = add_entry(entries, rule, syscall);
        }
        json_append(subjects, syscall
                                  ? json_new_string(syscall->name)
                                  : json_new_unsigned(rule->pattern.number));
        last = rule;
    }
    array_each(unknown, &profile->unknown) {
        if (unknown->rule.snug_only == snug_only) {
            json_append(add_entry(entries, &unknown->rule, true),
                        json_new_string(unknown->name));
        }
    }
    return entries;
}

/* An older snug can go on reading a profile that uses nothing new. */
static unsigned oldest_version(const struct profile *profile)
{
    AUTO_STRV settings = {0};

    settings_list(&profile->settings, &settings);
    bool newer = settings.count || profile->access.limits_hosts ||
                 profile->access.exceptions.count || profile->own_ids ||
                 profile->serving || profile->access.from_events.count ||
                 access_needs_version_2(&profile->access.rules) ||
                 access_needs_version_2(&profile->access.denied);

    array_each(rule, &profile->rules) {
        newer |= rule->origin == ORIGIN_EVENT;
    }
    return newer ? PROFILE_FORMAT_VERSION : 1;
}

static json_object *new_extension(const struct profile *profile)
{
    json_object *extension = json_new_object();

    json_set(extension, "version", json_new_unsigned(oldest_version(profile)));
    if (profile->newest_known) {
        json_set(extension, "enosysAbove",
                 json_new_unsigned(profile->newest_known));
    }
    if (profile->own_ids) {
        json_set(extension, "ownIds", json_new_flag(true));
    }
    json_set(extension, "syscalls", new_entries(profile, true));
    if (profile->access.enforced) {
        json_set(extension, "access", access_to_json(&profile->access.rules));
    }
    if (profile->access.exceptions.count) {
        json_set(extension, "exceptions",
                 access_to_json(&profile->access.exceptions));
    }
    if (profile->access.limits_hosts) {
        json_set(extension, "hosts", access_to_json(&profile->access.hosts));
    }
    if (profile->access.from_events.count) {
        json_set(extension, "eventAccess",
                 access_to_json(&profile->access.from_events));
    }
    if (profile->access.denied.count) {
        json_set(extension, "deniedAccess",
                 access_to_json(&profile->access.denied));
    }
    settings_write(&profile->settings, extension);
    if (profile->serving) {
        json_object *stage = json_append(
            json_set(extension, "stages", json_new_array()), json_new_object());

        json_set(stage, "from", json_new_string(PROFILE_FROM_READY));
        json_set(stage, "syscalls", new_entries(profile->serving, true));
    }
    return extension;
}

void profile_write(const struct profile *profile, struct strbuf *out)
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
    json_object *options = gen_options_to_json(&profile->options);
    if (options) {
        json_set(document, GEN_OPTIONS_KEY, options);
    }
    json_finish(document, out);
}
