#include "lib/access/notation.h"

#include "lib/util/json_out.h"

#include <ctype.h>
#include <limits.h>
#include <netinet/in.h>
#include <string.h>

char *path_escape(const char *raw)
{
    AUTO_STRBUF plain = {0};
    AUTO_STRBUF escaped = {0};

    for (; *raw; raw++) {
        strbuf_add_bytes(&plain, *raw == '\\' ? "\\x5c" : raw,
                         *raw == '\\' ? 4 : 1);
    }
    strbuf_add_printable(&escaped, strbuf_string(&plain));
    return string_copy(strbuf_string(&escaped));
}

char *path_unescape(const char *escaped)
{
    char *raw = string_copy(escaped);
    char *out = raw;

    for (const char *at = escaped; *at; at++) {
        if (at[0] == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
            isxdigit((unsigned char)at[3])) {
            *out++ =
                (char)strtoul((const char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
    return raw;
}

char *access_format_target(const struct access_rule *rule)
{
    AUTO_FREE char *path = path_escape(rule->path);

    if (rule->base == BASE_NONE) {
        return string_format("%u%s", rule->port,
                             rule->protocol == IPPROTO_UDP ? "/udp" : "");
    }
    return string_format(
        "%s%s",
        rule->base == BASE_ROOT && *path ? "" : access_base_names[rule->base],
        path);
}

char *access_format(const struct access_rule *rule)
{
    AUTO_FREE char *target = access_format_target(rule);

    return string_format("%s:%s", access_kind_names[rule->kind], target);
}

static int parse_port(enum access_kind kind, const char *target,
                      struct access_set *set, struct error *error)
{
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
    *array_push(set) =
        access_of_port(kind, (uint16_t)port, udp ? IPPROTO_UDP : IPPROTO_TCP);
    return 0;
}

/* Takes a variable, if there is one, off the start of the path. */
static int parse_base(char **path, enum access_base *ret_base,
                      struct error *error)
{
    if (**path != '$' && **path != '~') {
        *ret_base = **path == '/' ? BASE_ROOT : BASE_PWD;
        return 0;
    }
    const char *name = strsep(path, "/");
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        if (string_equal(name, access_base_names[i]) ||
            (i == BASE_HOME && string_equal(name, "~"))) {
            *ret_base = (enum access_base)i;
            return 0;
        }
    }
    error_describe(error, 0, "unknown variable '%s'", name);
    error_advise(error, "use $PWD, $HOME or $TMPDIR");
    return -EINVAL;
}

static int parse_path(enum access_kind kind, const char *target,
                      struct access_set *set, struct error *error)
{
    AUTO_FREE char *raw = path_unescape(target);
    struct access_rule rule = {.kind = kind};
    AUTO_STRBUF path = {0};
    char *rest = raw;

    if (!*raw || strlen(raw) >= PATH_MAX || strstr(target, "\\x00")) {
        return error_set(error, EINVAL,
                         "the path is empty, too long or holds a zero");
    }
    TRY(parse_base(&rest, &rule.base, error));
    while (rest) {
        const char *name = strsep(&rest, "/");

        if (string_equal(name, "..")) {
            error_describe(error, 0, "the path holds '..'");
            error_advise(error, "give it from the root");
            return -EINVAL;
        }
        if (*name && !string_equal(name, ".")) {
            strbuf_add(&path, "/%s", name);
        }
    }
    rule.path = string_copy(strbuf_string(&path));
    *array_push(set) = rule;
    return 0;
}

static int parse(const char *given, enum access_kind kind_limit,
                 struct access_set *set, struct error *error)
{
    size_t length = strcspn(given, ":");
    AUTO_FREE char *name = string_format("%.*s", (int)length, given);
    enum access_kind kind = 0;

    while (kind < kind_limit && !string_equal(name, access_kind_names[kind])) {
        kind++;
    }
    if (kind == kind_limit || !given[length]) {
        error_describe(error, 0, "'%s' is not a file or network rule", given);
        error_advise(error, "start it with read:, list:, write:, exec:, unix:, "
                            "connect: or bind:");
        return -EINVAL;
    }
    const char *target = given + length + 1;
    if (kind == ACCESS_UNIX && *target == '@') {
        *array_push(set) =
            (struct access_rule){.kind = kind,
                                 .base = BASE_ABSTRACT,
                                 .path = path_unescape(target + 1)};
        return 0;
    }
    return kind == ACCESS_CONNECT || kind == ACCESS_BIND
               ? parse_port(kind, target, set, error)
               : parse_path(kind, target, set, error);
}

int access_parse(const char *given, struct access_set *set, struct error *error)
{
    return parse(given, ACCESS_CREATE, set, error);
}

struct list_reader {
    enum access_kind kind_limit;
    struct access_set *set;
};

static int read_item(const struct node *node, void *context,
                     struct error *error)
{
    const struct list_reader *reader = context;
    AUTO_STRBUF location = {0};
    const char *given = NULL;

    TRY(node_string(node, &given, error));
    if (parse(given, reader->kind_limit, reader->set, error) < 0) {
        node_location(node, &location);
        error_prefix(error, "%s", location.data);
        return -EINVAL;
    }
    return 0;
}

int access_read_json(const struct node *node, enum access_list list,
                     struct access_set *set, struct error *error)
{
    bool uses = list == ACCESS_USES;

    TRY(node_each(
        node, uses ? ACCESS_USE_LIMIT : ACCESS_RULE_LIMIT, read_item,
        &(struct list_reader){uses ? ACCESS_KIND_COUNT : ACCESS_CREATE, set},
        error));
    access_set_sort(set);
    return 0;
}

json_object *access_to_json(const struct access_set *set)
{
    AUTO_STRV lines = {0};

    array_each(rule, set) {
        *array_push(&lines) = access_format(rule);
    }
    strv_sort(&lines);
    return json_new_strv(&lines);
}
