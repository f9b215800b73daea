#include "lib/access/notation.h"

#include "lib/access/hosts.h"
#include "lib/util/json_out.h"

#include <ctype.h>
#include <limits.h>
#include <netinet/in.h>
#include <string.h>

/* Stands between the two paths of a move or link. */
static const char arrow[] = " -> ";

static char *escape(const char *raw, const char *special)
{
    AUTO_STRBUF plain = {0};
    AUTO_STRBUF escaped = {0};

    for (; *raw; raw++) {
        strbuf_add(&plain, strchr(special, *raw) ? "\\x%02x" : "%c", *raw);
    }
    strbuf_add_printable(&escaped, strbuf_string(&plain));
    return string_copy(strbuf_string(&escaped));
}

char *path_escape(const char *raw)
{
    return escape(raw, "\\");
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
    AUTO_FREE char *path = escape(rule->path, rule->destination ? "\\>" : "\\");
    AUTO_STRBUF target = {0};

    if (rule->host) {
        strbuf_add(&target,
                   strchr(rule->host, ':') ? "[%s]:" : "%s:", rule->host);
    }
    if (rule->base == BASE_NONE) {
        strbuf_add(&target, "%u", rule->ports.first);
    } else if (rule->base != BASE_ROOT || !*path) {
        strbuf_add(&target, "%s", access_base_names[rule->base]);
    }
    if (access_is_range(rule)) {
        strbuf_add(&target, "-%u", rule->ports.last);
    }
    strbuf_add(&target, "%s", rule->protocol == IPPROTO_UDP ? "/udp" : path);
    if (rule->destination) {
        AUTO_FREE char *destination = path_escape(rule->destination);

        strbuf_add(&target, "%s%s", arrow, destination);
    }
    return strbuf_take(&target);
}

char *access_format(const struct access_rule *rule)
{
    AUTO_FREE char *target = access_format_target(rule);

    return string_format("%s:%s", access_kind_names[rule->kind], target);
}

static int parse_ports(enum access_kind kind, const char *target,
                       struct access_set *set, struct error *error)
{
    char *end = NULL;
    unsigned long first = strtoul(target, &end, 10);
    unsigned long last = *end == '-' && isdigit((unsigned char)end[1])
                             ? strtoul(end + 1, &end, 10)
                             : first;
    bool udp = string_equal(end, "/udp");

    if (!isdigit((unsigned char)*target) || first > last || last > UINT16_MAX ||
        (*end && !udp && !string_equal(end, "/tcp"))) {
        error_describe(error, 0,
                       "'%s' is not a port or a rising range of ports", target);
        error_advise(error, "give one such as 443, 53/udp or 8000-8099, or "
                            "for one host connect:HOST:PORT");
        return -EINVAL;
    }
    *array_push(set) = access_of_ports(
        kind, (struct port_range){(uint16_t)first, (uint16_t)last},
        udp ? IPPROTO_UDP : IPPROTO_TCP);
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

static int parse_pair(enum access_kind kind, const char *target,
                      struct access_set *set, struct error *error)
{
    const char *middle = strstr(target, arrow);
    AUTO_ACCESS_SET second = {0};

    if (!middle || *target != '/' || middle[strlen(arrow)] != '/') {
        return error_set(error, EINVAL, "'%s' is not of the form /PATH%s/PATH",
                         target, arrow);
    }
    AUTO_FREE char *first =
        string_format("%.*s", (int)(middle - target), target);
    TRY(parse_path(kind, middle + strlen(arrow), &second, error));
    TRY(parse_path(kind, first, set, error));
    set->items[set->count - 1].destination =
        string_copy(*second.items->path ? second.items->path : "/");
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
    if (kind >= ACCESS_MOVE) {
        return parse_pair(kind, target, set, error);
    }
    if (kind == ACCESS_CONNECT && strchr(target, ':')) {
        return hosts_parse(target, set, error);
    }
    return kind == ACCESS_CONNECT || kind == ACCESS_BIND
               ? parse_ports(kind, target, set, error)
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

bool access_needs_version_2(const struct access_set *set)
{
    array_each(rule, set) {
        if (access_is_range(rule) || rule->destination || rule->host) {
            return true;
        }
    }
    return false;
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
