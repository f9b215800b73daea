#include "lib/syscall/notation.h"

#include "lib/syscall/classes.h"
#include "lib/syscall/describe.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1])) {
        text[--length] = '\0';
    }
    return text + strspn(text, " \t");
}

static int parse_term(const char *term, const struct naming *naming,
                      uint64_t *ret_value, struct error *error)
{
    const struct constant *constant = constant_by_name(naming->set, term);
    char *end = NULL;

    if (constant) {
        *ret_value = constant->value;
        return 0;
    }
    errno = 0;
    uint64_t number = strtoull(term, &end, 0);
    if (isdigit((unsigned char)*term) && !*end && !errno &&
        number <= UINT32_MAX) {
        *ret_value = number;
        return 0;
    }
    const char *close = constant_suggest(naming->set, term);
    error_describe(error, 0, "unknown value '%s'", term);
    if (close) {
        error_advise(error, "did you mean %s?", close);
    } else {
        error_advise(error, "give a constant's name, a 32-bit number or *");
    }
    return -EINVAL;
}

static int parse_condition(char *text, const struct argument *argument,
                           struct pattern *pattern, struct error *error)
{
    struct naming naming = describe_naming(argument, 0);
    bool only_these = *text == '+';
    uint64_t value = 0;

    if (string_equal(text, "*")) {
        return 0;
    }
    if (argument->kind == ARGUMENT_POINTED) {
        error_describe(error, 0, "a filter cannot read the flags of %s",
                       pattern->syscall->name);
        error_advise(error, "name the call without values");
        return -EINVAL;
    }
    for (char *rest = text + only_these; rest;) {
        uint64_t bits = 0;

        TRY(parse_term(trim(strsep(&rest, "|")), &naming, &bits, error));
        value |= bits;
    }
    if (only_these && !value) {
        return error_set(error, EINVAL, "'+' needs a flag that is not zero");
    }
    pattern->conditions[argument->index] = (struct condition){
        COMPARE_BITS, only_these ? value : argument->mask | value, value};
    return 0;
}

static int parse_values(char *values, struct pattern *pattern,
                        struct error *error)
{
    const struct syscall *syscall = pattern->syscall;
    size_t count = syscall_filtered_count(syscall);
    size_t length = strlen(values);

    if (length == 0 || values[length - 1] != ')') {
        return error_set(error, EINVAL, "the closing ')' is missing");
    }
    values[length - 1] = '\0';
    values = trim(values);
    for (size_t i = 0; values && (i > 0 || *values); i++) {
        if (i == count) {
            error_describe(error, 0, "%s takes %zu value%s", syscall->name,
                           count, string_plural(count));
            error_advise(error, "give only the arguments that snug filters; "
                                "snug-profile(5) lists them");
            return -EINVAL;
        }
        TRY(parse_condition(trim(strsep(&values, ",")), &syscall->filtered[i],
                            pattern, error));
    }
    return 0;
}

static int parse_narrow_class(const struct narrow_class *class,
                              pattern_list *patterns, struct error *error)
{
    AUTO_ARRAY pattern_list members = {0};

    class_list_members(class->base + 1, &members);
    array_each(member, &members) {
        if (!syscall_filtered_count(member->syscall)) {
            *array_push(patterns) = *member;
        }
    }
    return notation_parse_list(class->calls, patterns, error);
}

static int parse_class(const char *name, pattern_list *patterns,
                       struct error *error)
{
    struct suggestion suggestion = {.word = name};
    AUTO_STRBUF classes = {0};
    size_t before = patterns->count;

    class_list_members(name, patterns);
    if (patterns->count > before) {
        return 0;
    }
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        suggestion_consider(&suggestion, syscall_class_names[i]);
        strbuf_add(&classes, " @%s", syscall_class_names[i]);
    }
    for (size_t i = 0; i < narrow_class_count; i++) {
        if (string_equal(name, narrow_classes[i].name + 1)) {
            return parse_narrow_class(&narrow_classes[i], patterns, error);
        }
        suggestion_consider(&suggestion, narrow_classes[i].name + 1);
        strbuf_add(&classes, " %s", narrow_classes[i].name);
    }
    error_describe(error, 0, "unknown class '@%s'", name);
    if (suggestion.best) {
        error_advise(error, "did you mean @%s?", suggestion.best);
    } else {
        error_advise(error, "use one of%s", classes.data);
    }
    return -EINVAL;
}

static int report_unknown_syscall(const char *name, struct error *error)
{
    const char *close = syscall_suggest(name);
    bool class = false;

    for (size_t i = 0; i < CLASS_COUNT; i++) {
        class |= string_equal(name, syscall_class_names[i]);
    }
    error_describe(error, 0, "unknown syscall '%s'", name);
    if (class || close) {
        error_advise(error, "did you mean %s%s?", class ? "@" : "",
                     class ? name : close);
    } else {
        error_advise(error, "give a syscall, a class such as @network, or a "
                            "call such as 'socket(AF_INET6)'");
    }
    return -EINVAL;
}

int notation_parse(const char *text, pattern_list *patterns,
                   struct error *error)
{
    AUTO_FREE char *copy = string_copy(text);
    char *values = trim(copy);
    const char *name = trim(strsep(&values, "("));

    if (*name == '@' && !values) {
        return parse_class(name + 1, patterns, error);
    }
    struct pattern pattern = {.syscall = syscall_by_name(name)};
    if (!pattern.syscall) {
        return report_unknown_syscall(name, error);
    }
    if (values) {
        TRY(parse_values(values, &pattern, error));
    }
    *array_push(patterns) = pattern;
    return 0;
}

void notation_ignore_other_flags(struct pattern *pattern)
{
    for (size_t i = 0; i < syscall_filtered_count(pattern->syscall); i++) {
        const struct argument *argument = &pattern->syscall->filtered[i];
        struct condition *condition = &pattern->conditions[argument->index];
        uint64_t field = argument->names ? argument->names->field : UINT32_MAX;

        if (argument->kind == ARGUMENT_BITS && condition->value &&
            condition->mask != condition->value) {
            condition->mask =
                condition->value | (condition->value & field ? field : 0);
        }
    }
}

int notation_parse_list(const char *list, pattern_list *patterns,
                        struct error *error)
{
    for (list += strspn(list, " "); *list; list += strspn(list, " ")) {
        size_t length = strcspn(list, " (");

        if (list[length] == '(') {
            length = strcspn(list, ")");
            length += list[length] == ')';
        }
        AUTO_FREE char *text = string_format("%.*s", (int)length, list);
        TRY(notation_parse(text, patterns, error));
        list += length;
    }
    return 0;
}

void notation_format_condition(const struct pattern *pattern, unsigned index,
                               struct strbuf *out)
{
    static const char *const signs[] = {
        [COMPARE_BITS] = "==", [COMPARE_NE] = "!=", [COMPARE_LT] = "<",
        [COMPARE_LE] = "<=",   [COMPARE_GE] = ">=", [COMPARE_GT] = ">",
    };
    const struct condition *condition = &pattern->conditions[index];
    const struct argument *argument = syscall_argument(pattern->syscall, index);
    uint64_t mask = condition->mask;
    uint64_t value = condition->value;
    bool bits = condition->comparison == COMPARE_BITS;
    struct naming naming = describe_naming(
        argument,
        argument
            ? pattern->conditions[pattern->syscall->filtered[0].index].value
            : 0);

    if (!condition_is_set(condition)) {
        strbuf_add(out, "*");
    } else if (bits && argument &&
               ((mask | argument->spare) ==
                    (argument->mask | argument->spare | value) ||
                mask == UINT64_MAX)) {
        constant_format(&naming, value, mask, out);
    } else if (bits && argument && mask == value) {
        strbuf_add(out, "+");
        constant_format(&naming, value, mask, out);
    } else if (bits && mask != UINT64_MAX) {
        strbuf_add(out, "arg%u & %#" PRIx64 " == %#" PRIx64, index, mask,
                   value);
    } else {
        strbuf_add(out, "arg%u %s %" PRIu64, index,
                   signs[condition->comparison], value);
    }
}

void notation_format(const struct pattern *pattern, struct strbuf *out)
{
    const char *before = "(";

    describe_name(pattern->syscall, pattern->number, out);
    if (!pattern_is_conditional(pattern)) {
        return;
    }
    for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
        if (syscall_argument(pattern->syscall, i) ||
            condition_is_set(&pattern->conditions[i])) {
            strbuf_add(out, "%s", before);
            notation_format_condition(pattern, i, out);
            before = ", ";
        }
    }
    strbuf_add(out, ")");
}
