#include "core/access/access.h"

#include <ctype.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

const char *const access_kind_names[ACCESS_KIND_COUNT] = {
    [ACCESS_READ] = "read",     [ACCESS_LIST] = "list",
    [ACCESS_WRITE] = "write",   [ACCESS_EXEC] = "exec",
    [ACCESS_UNIX] = "unix",     [ACCESS_CONNECT] = "connect",
    [ACCESS_BIND] = "bind",     [ACCESS_CREATE] = "create",
    [ACCESS_REMOVE] = "remove", [ACCESS_VANISHED] = "vanished",
};

const char *const variable_names[VARIABLE_COUNT] = {
    [VARIABLE_PWD] = "$PWD",
    [VARIABLE_HOME] = "$HOME",
    [VARIABLE_TMPDIR] = "$TMPDIR",
};

static const char *find_home(void)
{
    const char *given = getenv("HOME");

    if (given && *given) {
        return given;
    }
    const struct passwd *entry = getpwuid(geteuid());
    return entry ? entry->pw_dir : "";
}

void places_find(struct places *ret_places, const char *home)
{
    const char *given[VARIABLE_COUNT] = {
        [VARIABLE_PWD] = ".",
        [VARIABLE_HOME] = home ?: find_home(),
        [VARIABLE_TMPDIR] =
            *(getenv("TMPDIR") ?: "") ? getenv("TMPDIR") : "/tmp",
    };

    for (enum variable i = 0; i < VARIABLE_COUNT; i++) {
        AUTO_FREE char *resolved = realpath(given[i], NULL);

        ret_places->paths[i] = resolved ? access_encode(resolved) : NULL;
    }
}

void places_done(struct places *places)
{
    for (enum variable i = 0; i < VARIABLE_COUNT; i++) {
        free(TAKE(places->paths[i], NULL));
    }
}

enum access_kind access_kind(const char *word)
{
    enum access_kind kind = 0;

    while (kind < ACCESS_KIND_COUNT &&
           !(string_starts(word, access_kind_names[kind]) &&
             word[strlen(access_kind_names[kind])] == ':')) {
        kind++;
    }
    return kind;
}

const char *access_target(const char *word)
{
    return strchr(word, ':') + 1;
}

bool access_is_port(const char *word)
{
    return access_kind(word) == ACCESS_CONNECT ||
           access_kind(word) == ACCESS_BIND;
}

bool access_is_udp(const char *word)
{
    return access_is_port(word) && strchr(word, '/');
}

bool access_is_engine_socket(const char *word)
{
    static const char *const engines[] = {"docker", "containerd",  "podman",
                                          "crio",   "cri-dockerd", "buildkit"};
    const char *name = string_basename(access_target(word));
    bool found = false;

    for (size_t i = 0;
         access_kind(word) == ACCESS_UNIX && i < COUNT_OF(engines); i++) {
        found |= string_starts(name, engines[i]) && strstr(name, ".sock");
    }
    return found;
}

char *access_make(enum access_kind kind, const char *target)
{
    return string_format("%s:%s", access_kind_names[kind], target);
}

char *access_encode(const char *raw)
{
    AUTO_TEXT plain = {0};
    AUTO_TEXT encoded = {0};

    for (; *raw; raw++) {
        text_add_bytes(&plain, *raw == '\\' ? "\\x5c" : raw,
                       *raw == '\\' ? 4 : 1);
    }
    text_add_printable(&encoded, text_string(&plain));
    return string_copy(text_string(&encoded));
}

char *access_decode(const char *encoded)
{
    char *raw = string_copy(encoded);
    char *out = raw;

    for (const char *at = encoded; *at; at++) {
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

bool access_path_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);

    return string_equal(directory, "/") ||
           (strncmp(path, directory, length) == 0 &&
            (!path[length] || path[length] == '/'));
}

char *access_expand(const char *word, const struct places *places)
{
    const char *target = access_target(word);

    for (enum variable i = 0; *target == '$' && i < VARIABLE_COUNT; i++) {
        const char *value = places->paths[i];

        if (access_path_within(target, variable_names[i])) {
            const char *rest = target + strlen(variable_names[i]);

            return value ? string_format("%.*s%s%s", (int)(target - word), word,
                                         value[1] || !*rest ? value : "", rest)
                         : NULL;
        }
    }
    return string_copy(word);
}

char *access_abbreviate(const char *word, const struct places *places)
{
    const char *home = places->paths[VARIABLE_HOME];
    const char *target = access_target(word);
    enum variable best = VARIABLE_COUNT;

    for (enum variable i = 0; *target == '/' && i < VARIABLE_COUNT; i++) {
        const char *value = places->paths[i];
        /* A working directory that holds the home directory is no project. */
        bool usable =
            value && value[1] &&
            !(i == VARIABLE_PWD && home && access_path_within(home, value));

        if (usable && access_path_within(target, value) &&
            (best == VARIABLE_COUNT ||
             strlen(value) > strlen(places->paths[best]))) {
            best = i;
        }
    }
    if (best == VARIABLE_COUNT) {
        return string_copy(word);
    }
    return string_format("%.*s%s%s", (int)(target - word), word,
                         variable_names[best],
                         target + strlen(places->paths[best]));
}

char *access_need(const char *use)
{
    const char *target = access_target(use);
    const char *slash = strrchr(target, '/');

    if (access_kind(use) < ACCESS_CREATE || !slash) {
        return string_copy(use);
    }
    return string_format("write:%.*s",
                         slash == target ? 1 : (int)(slash - target), target);
}

bool access_covers(const char *rule, const char *need)
{
    enum access_kind given = access_kind(rule);
    enum access_kind wanted = access_kind(need);

    if (access_is_port(rule)) {
        return string_equal(rule, need);
    }
    /* The kernel allows every abstract socket, or none. */
    if (*access_target(need) == '@') {
        return *access_target(rule) == '@';
    }
    return (given == wanted ||
            (given == ACCESS_READ && wanted == ACCESS_LIST) ||
            (given == ACCESS_EXEC && wanted == ACCESS_READ)) &&
           access_path_within(access_target(need), access_target(rule));
}

static bool is_granted_outright(const word_list *rules, const char *need,
                                const struct places *places)
{
    array_each(rule, rules) {
        const char *target = access_target(*rule);
        bool fixed = *target == '/' ||
                     access_path_within(target, variable_names[VARIABLE_HOME]);
        AUTO_FREE char *expanded = fixed ? access_expand(*rule, places) : NULL;

        if (expanded && access_covers(expanded, need)) {
            return true;
        }
    }
    return false;
}

int access_check_places(const word_list *rules, const struct places *places,
                        struct error *error)
{
    const char *home = places->paths[VARIABLE_HOME] ?: "/";

    array_each(rule, rules) {
        const char *target = access_target(*rule);
        bool here = access_path_within(target, variable_names[VARIABLE_PWD]);
        AUTO_FREE char *need =
            here || access_path_within(target, variable_names[VARIABLE_TMPDIR])
                ? access_expand(*rule, places)
                : NULL;

        if (need && access_path_within(home, access_target(need)) &&
            !is_granted_outright(rules, need, places)) {
            error_describe(
                error, 0, "here the rule %s would grant all of %s", *rule,
                access_target(need)[1] ? "the home directory" : "the system");
            error_advise(error, "%s, or give --allow '%s'",
                         here ? "run it in a project's directory"
                              : "set TMPDIR to a directory of its own",
                         need);
            return -EINVAL;
        }
    }
    return 0;
}
