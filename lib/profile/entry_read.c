#include "lib/profile/entry_read.h"

#include "lib/profile/notes.h"
#include "lib/syscall/notation.h"
#include "lib/util/library.h"

#include <seccomp.h>
#include <string.h>

enum {
    HIGHEST_ERRNO = 4094, /* the most that libseccomp takes */
    CONDITION_LIMIT = 256,
    COMMENT_LIMIT = 4096, /* each of the entry's rules holds a copy */
};

struct test {
    uint64_t index;
    struct condition condition;
};

struct entry {
    const struct entry_reader *reader;
    struct rule rule; /* all but its pattern */
    enum abi abi;
    ARRAY(struct test) tests;
};

static int read_errno(const struct node *number, const struct node *name,
                      uint64_t *value, struct error *error)
{
    const char *string = "";
    char *end = NULL;

    if (number->value) {
        TRY(node_unsigned(number, HIGHEST_ERRNO, value, error));
    }
    if (name->value) {
        TRY(node_string(name, &string, error));
    }
    if (!*string) {
        return 0;
    }
    *value = strtoull(string, &end, 10);
    if (*end && errno_by_name(string)) {
        *value = errno_by_name(string);
    } else if (*end || *value > HIGHEST_ERRNO) {
        return node_fail(name, error, "\"%s\" is not an errno", string);
    }
    return 0;
}

int entry_read_action(const struct node *object, const char *const *keys,
                      uint32_t *ret_action, struct error *error)
{
    static const char *const names[] = {
        "SCMP_ACT_ALLOW",        "SCMP_ACT_LOG",  "SCMP_ACT_ERRNO",
        "SCMP_ACT_TRAP",         "SCMP_ACT_KILL", "SCMP_ACT_KILL_THREAD",
        "SCMP_ACT_KILL_PROCESS",
    };
    static const uint32_t actions[COUNT_OF(names)] = {
        SECCOMP_RET_ALLOW,        SECCOMP_RET_LOG,
        SECCOMP_RET_ERRNO,        SECCOMP_RET_TRAP,
        SECCOMP_RET_KILL_THREAD,  SECCOMP_RET_KILL_THREAD,
        SECCOMP_RET_KILL_PROCESS,
    };
    struct node action = node_member(object, keys[0]);
    const char *string = NULL;
    uint64_t number = EPERM;
    size_t choice = 0;

    TRY(node_string(&action, &string, error));
    if (string_equal(string, "SCMP_ACT_NOTIFY") ||
        string_equal(string, "SCMP_ACT_TRACE")) {
        node_describe(&action, error,
                      "%s hands calls to another program, which snug does not "
                      "support",
                      string);
        error_advise(error, "use SCMP_ACT_ALLOW, SCMP_ACT_ERRNO or "
                            "SCMP_ACT_KILL_PROCESS there");
        return -EINVAL;
    }
    TRY(node_choice(&action, names, COUNT_OF(names), &choice, error));
    TRY(read_errno(MEMBER(object, keys[1]), MEMBER(object, keys[2]), &number,
                   error));
    *ret_action = actions[choice] == SECCOMP_RET_ERRNO ? ACTION_ERRNO(number)
                                                       : actions[choice];
    return 0;
}

static int read_optional(const struct node *node, uint64_t highest,
                         uint64_t *number, struct error *error)
{
    return node->value ? node_unsigned(node, highest, number, error) : 0;
}

static int read_test(const struct node *node, void *context,
                     struct error *error)
{
    struct entry *entry = context;
    struct test *test = array_push(&entry->tests);
    uint64_t first = 0;
    uint64_t second = 0;
    size_t choice = 0;

    TRY(notes_check_keys(node, KEYS("index", "value", "valueTwo", "op"),
                         NOTES_MARKED, entry->reader->warn, error));
    TRY(read_optional(MEMBER(node, "index"), SYSCALL_ARGUMENTS - 1,
                      &test->index, error));
    TRY(read_optional(MEMBER(node, "value"), UINT64_MAX, &first, error));
    TRY(read_optional(MEMBER(node, "valueTwo"), UINT64_MAX, &second, error));
    TRY(node_choice(MEMBER(node, "op"), operator_names, OPERATOR_COUNT, &choice,
                    error));
    if (choice == OPERATOR_EQ) {
        test->condition = (struct condition){COMPARE_BITS, UINT64_MAX, first};
    } else if (choice == COMPARE_BITS) {
        test->condition =
            (struct condition){COMPARE_BITS, first, second & first};
        if (second & ~first) {
            node_describe(node, error, "valueTwo has bits outside the mask");
            entry->reader->warn("%s, which are ignored; \"value\" is the mask",
                                error->message);
        } else if (!first) {
            node_describe(node, error, "the mask is zero");
            entry->reader->warn(
                "%s, so the condition always holds; \"value\" is the mask",
                error->message);
        }
    } else {
        test->condition = (struct condition){(enum comparison)choice, 0, first};
    }
    return 0;
}

static bool repeats_an_index(const struct entry *entry)
{
    unsigned seen = 0;

    array_each(test, &entry->tests) {
        if (seen & (1U << test->index)) {
            return true;
        }
        seen |= 1U << test->index;
    }
    return false;
}

static bool is_of_another_machine(const char *name)
{
    return seccomp_syscall_resolve_name(name) != __NR_SCMP_ERROR ||
           string_starts(name, "riscv_") || string_starts(name, "s390_");
}

static void add_rule(const struct node *node, const struct entry *entry,
                     const struct pattern *pattern, const char *unknown_name)
{
    struct profile *profile = entry->reader->profile;
    struct rule rule = entry->rule;
    AUTO_STRBUF heading = {0};
    AUTO_STRBUF location = {0};

    rule.pattern = *pattern;
    if (unknown_name) {
        node_location(node, &location);
        profile_add_unknown(
            profile, &rule, unknown_name,
            is_of_another_machine(unknown_name) ? NULL : location.data);
        return;
    }
    /* The writer starts a comment with the rule's notation. */
    if (rule.comment && pattern_is_conditional(pattern)) {
        notation_format(pattern, &heading);
        strbuf_add(&heading, ": ");
        rule.comment +=
            string_starts(rule.comment, heading.data) ? heading.length : 0;
    }
    profile_add_rule(profile, &rule);
}

static int add_rules(const struct node *node, const struct entry *entry,
                     const struct pattern *bare, const char *unknown_name,
                     struct error *error)
{
    const struct profile *profile = entry->reader->profile;
    /* With an index given twice, runc and crun make each test a rule. */
    bool separate = repeats_an_index(entry);
    struct pattern pattern = *bare;

    if (profile->rules.count + profile->unknown.count >= PROFILE_RULE_LIMIT) {
        return node_fail(node, error, "more than %d rules", PROFILE_RULE_LIMIT);
    }
    array_each(test, &entry->tests) {
        pattern.conditions[test->index] = test->condition;
        if (separate) {
            add_rule(node, entry, &pattern, unknown_name);
            pattern = *bare;
        }
    }
    if (!separate) {
        add_rule(node, entry, &pattern, unknown_name);
    }
    return 0;
}

static int read_name(const struct node *node, void *entry, struct error *error)
{
    const char *name = NULL;

    TRY(node_string(node, &name, error));
    const struct pattern pattern = {.syscall = syscall_by_name(name)};
    TRY(pattern.syscall ? 0 : library_load(LIBRARY_SECCOMP, error));
    return add_rules(node, entry, &pattern, pattern.syscall ? NULL : name,
                     error);
}

static int read_number(const struct node *node, void *context,
                       struct error *error)
{
    const struct entry *entry = context;
    uint64_t number = 0;

    TRY(node_unsigned(node, UINT32_MAX, &number, error));
    if (abi_of_call(abis[entry->abi].audit_arch, (uint32_t)number) !=
        entry->abi) {
        return node_fail(node, error, "the number belongs to another ABI");
    }
    if (entry->tests.count) {
        return node_fail(node, error, "a bare number takes no args");
    }
    struct pattern pattern = {
        .syscall = syscall_by_number(entry->abi, (uint32_t)number)};
    if (!pattern.syscall) {
        pattern.abi = entry->abi;
        pattern.number = (uint32_t)number;
    }
    return add_rules(node, entry, &pattern, NULL, error);
}

/* Docker takes an empty name for none. */
static struct node single_name(const struct node *entry)
{
    struct node name = node_member(entry, "name");

    if (string_equal(json_object_get_string(name.value), "")) {
        name.value = NULL;
    }
    return name;
}

static bool has_subject(const struct node *entry)
{
    return single_name(entry).value || node_member(entry, "names").value;
}

static int read_subjects(const struct node *node, struct entry *entry,
                         struct error *error)
{
    struct node name = single_name(node);
    struct node names = node_member(node, "names");
    struct node numbers = node_member(node, "numbers");
    size_t count = 0;

    TRY(node_array(&names, &count, error));
    if (name.value && count) {
        return node_fail(node, error, "it has both \"name\" and \"names\"");
    }
    if (name.value) {
        TRY(read_name(&name, entry, error));
    }
    TRY(node_each(&names, PROFILE_RULE_LIMIT, read_name, entry, error));
    if (!numbers.value) {
        return 0;
    }
    if (!entry->reader->snug_only) {
        return node_fail(&numbers, error, "this belongs under x-snug");
    }
    TRY(node_choice(MEMBER(node, "abi"), abi_names, ABI_COUNT, &count, error));
    entry->abi = (enum abi)count;
    return node_each(&numbers, PROFILE_RULE_LIMIT, read_number, entry, error);
}

static int read_fields(const struct node *node, struct entry *entry,
                       struct error *error)
{
    const char *const *keys =
        KEYS("action", "errnoRet", "errno", "name", "names", "args", "comment",
             "includes", "excludes", "x-origin", "numbers", "abi");
    struct node origin = node_member(node, "x-origin");
    struct node comment = node_member(node, "comment");
    size_t choice = ORIGIN_USER;

    /* In an entry with no name, a strange key may hold it. */
    TRY(notes_check_keys(node, keys,
                         has_subject(node) ? NOTES_ANY : NOTES_MARKED,
                         entry->reader->warn, error));
    TRY(entry_read_action(node, keys, &entry->rule.action, error));
    if (entry->reader->resource && entry->rule.action == ACTION_ERRNO(0)) {
        node_describe(node, error, "the operator drops an errnoRet of 0");
        entry->reader->warn("%s, so the call gets EPERM", error->message);
        entry->rule.action = ACTION_ERRNO(EPERM);
    }
    if (origin.value) {
        TRY(node_choice(&origin, origin_names, ORIGIN_COUNT, &choice, error));
    }
    entry->rule.origin = (enum origin)choice;
    if (comment.value) {
        TRY(node_string(&comment, &entry->rule.comment, error));
        if (strlen(entry->rule.comment) > COMMENT_LIMIT) {
            return node_fail(&comment, error, "longer than %d bytes",
                             COMMENT_LIMIT);
        }
    }
    TRY(selector_read(node, &entry->rule.selector, error));
    TRY(node_each(MEMBER(node, "args"), CONDITION_LIMIT, read_test, entry,
                  error));
    return read_subjects(node, entry, error);
}

int entry_read(const struct node *node, void *context, struct error *error)
{
    const struct entry_reader *reader = context;
    struct entry entry = {.reader = reader,
                          .rule.snug_only = reader->snug_only};
    int result = read_fields(node, &entry, error);

    free(entry.tests.items);
    return result;
}
