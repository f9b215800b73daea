#include "core/access/access.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

struct list_reader {
    bool uses;
    word_list *words;
};

static int parse_port(const char *given, char **ret_rule, struct error *error)
{
    const char *target = access_target(given);
    char *end = NULL;
    unsigned long port = strtoul(target, &end, 10);
    bool udp = string_equal(end, "/udp");

    if (!isdigit((unsigned char)*target) || port > UINT16_MAX ||
        (*end && !udp && !string_equal(end, "/tcp"))) {
        error_describe(error, 0, "'%s' is not a port", target);
        error_advise(
            error,
            "give one such as 443 or 53/udp; a rule cannot name an address");
        return -EINVAL;
    }
    *ret_rule = string_format("%s:%lu%s", access_kind_names[access_kind(given)],
                              port, udp ? "/udp" : "");
    return 0;
}

static bool is_variable(const char *word)
{
    bool found = false;

    for (enum variable i = 0; i < VARIABLE_COUNT; i++) {
        found |= string_equal(word, variable_names[i]);
    }
    return found;
}

static int parse_path(const char *given, char **ret_rule, struct error *error)
{
    AUTO_FREE char *raw = access_decode(access_target(given));
    AUTO_FREE char *copy = access_encode(raw);
    AUTO_TEXT path = {0};
    char *rest = copy;

    if (!*raw || strlen(raw) >= PATH_MAX || strstr(given, "\\x00")) {
        return error_set(error, EINVAL,
                         "the path is empty, too long or holds a zero");
    }
    if (*rest == '$' || *rest == '~') {
        const char *first = strsep(&rest, "/");

        text_add(&path, "%s",
                 string_equal(first, "~") ? variable_names[VARIABLE_HOME]
                                          : first);
        if (!is_variable(path.data)) {
            error_describe(error, 0, "unknown variable '%s'", first);
            error_advise(error, "use $PWD, $HOME or $TMPDIR");
            return -EINVAL;
        }
    } else if (*rest != '/') {
        text_add(&path, "%s", variable_names[VARIABLE_PWD]);
    }
    while (rest) {
        const char *name = strsep(&rest, "/");

        if (string_equal(name, "..")) {
            error_describe(error, 0, "the path holds '..'");
            error_advise(error, "give it from the root");
            return -EINVAL;
        }
        if (*name && !string_equal(name, ".")) {
            text_add(&path, "/%s", name);
        }
    }
    *ret_rule = access_make(access_kind(given), path.length ? path.data : "/");
    return 0;
}

static int parse(const char *given, bool use, char **ret_rule,
                 struct error *error)
{
    enum access_kind kind = access_kind(given);

    if (kind >= (use ? ACCESS_KIND_COUNT : ACCESS_CREATE)) {
        error_describe(error, 0, "'%s' is not a file or network rule", given);
        error_advise(error, "start it with read:, list:, write:, exec:, unix:, "
                            "connect: or bind:");
        return -EINVAL;
    }
    if (kind == ACCESS_UNIX && *access_target(given) == '@') {
        *ret_rule = string_copy(given);
        return 0;
    }
    return access_is_port(given) ? parse_port(given, ret_rule, error)
                                 : parse_path(given, ret_rule, error);
}

int access_parse(const char *given, char **ret_rule, struct error *error)
{
    return parse(given, false, ret_rule, error);
}

static int read_word(const struct node *node, void *context,
                     struct error *error)
{
    const struct list_reader *reader = context;
    const char *given = NULL;
    char *word = NULL;

    TRY(node_string(node, &given, error));
    if (parse(given, reader->uses, &word, error) < 0) {
        AUTO_TEXT place = {0};

        node_place(node, &place);
        error_prefix(error, "%s", place.data);
        return -EINVAL;
    }
    *array_push(reader->words) = word;
    return 0;
}

int access_read_list(const struct node *node, bool uses, word_list *words,
                     struct error *error)
{
    return node_each(node, uses ? ACCESS_USE_LIMIT : ACCESS_RULE_LIMIT,
                     read_word, &(struct list_reader){uses, words}, error);
}
