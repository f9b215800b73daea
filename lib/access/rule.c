#include "lib/access/rule.h"

#include "lib/util/file.h"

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

const char *const access_base_names[BASE_COUNT] = {
    [BASE_PWD] = "$PWD", [BASE_HOME] = "$HOME", [BASE_TMPDIR] = "$TMPDIR",
    [BASE_ROOT] = "/",   [BASE_ABSTRACT] = "@", [BASE_NONE] = "",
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

void base_dirs_find(struct base_dirs *ret_dirs, const char *home)
{
    const char *temporary = getenv("TMPDIR");

    ret_dirs->paths[BASE_PWD] = realpath(".", NULL);
    ret_dirs->paths[BASE_HOME] = realpath(home ?: find_home(), NULL);
    ret_dirs->paths[BASE_TMPDIR] =
        realpath(temporary && *temporary ? temporary : "/tmp", NULL);
}

void base_dirs_done(struct base_dirs *dirs)
{
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        free(TAKE(dirs->paths[i], NULL));
    }
}

struct access_rule access_of_path(enum access_kind kind, const char *absolute)
{
    return (struct access_rule){
        .kind = kind,
        .base = BASE_ROOT,
        .path = string_copy(string_equal(absolute, "/") ? "" : absolute)};
}

struct access_rule access_of_port(enum access_kind kind, uint16_t port,
                                  uint8_t protocol)
{
    return (struct access_rule){kind, BASE_NONE, string_copy(""), port,
                                protocol};
}

struct access_rule access_copy(const struct access_rule *rule)
{
    struct access_rule copy = *rule;

    copy.path = string_copy(rule->path);
    return copy;
}

struct access_rule access_need(const struct access_rule *use)
{
    struct access_rule need = access_copy(use);

    if (use->kind >= ACCESS_CREATE) {
        need.kind = ACCESS_WRITE;
        access_go_up(&need);
    }
    return need;
}

struct access_rule access_abbreviate(const struct access_rule *rule,
                                     const struct base_dirs *dirs)
{
    const char *home = dirs->paths[BASE_HOME];
    struct access_rule shortest = *rule;

    for (size_t i = 0; rule->base == BASE_ROOT && i < VARIABLE_COUNT; i++) {
        const char *dir = dirs->paths[i];
        /* A working directory that holds the home directory is no project. */
        bool usable =
            dir && dir[1] && !(i == BASE_PWD && home && path_within(home, dir));

        if (usable && path_within(rule->path, dir) &&
            rule->path + strlen(dir) > shortest.path) {
            shortest.base = (enum access_base)i;
            shortest.path = rule->path + strlen(dir);
        }
    }
    return access_copy(&shortest);
}

void access_done(struct access_rule *rule)
{
    free(TAKE(rule->path, NULL));
}

struct access_rule access_as(const struct access_rule *rule,
                             enum access_kind kind)
{
    struct access_rule view = *rule;

    view.kind = kind;
    return view;
}

bool access_go_up(struct access_rule *rule)
{
    char *slash = rule->base <= BASE_ROOT ? strrchr(rule->path, '/') : NULL;

    if (slash) {
        *slash = '\0';
    }
    return slash;
}

char *access_path(const struct access_rule *rule, const struct base_dirs *dirs)
{
    if (rule->base > BASE_ROOT) {
        return NULL;
    }
    const char *dir = rule->base == BASE_ROOT ? "/" : dirs->paths[rule->base];
    return dir ? string_format("%s%s", dir[1] || !*rule->path ? dir : "",
                               rule->path)
               : NULL;
}

bool access_is_engine_socket(const struct access_rule *rule)
{
    static const char *const engines[] = {"docker", "containerd",  "podman",
                                          "crio",   "cri-dockerd", "buildkit"};
    const char *name = strrchr(rule->path, '/');
    bool found = false;

    for (size_t i = 0;
         name && rule->kind == ACCESS_UNIX && i < COUNT_OF(engines); i++) {
        found |= string_starts(name + 1, engines[i]) && strstr(name, ".sock");
    }
    return found;
}

int access_compare(const void *first, const void *second)
{
    const struct access_rule *a = first;
    const struct access_rule *b = second;

    return strcmp(access_kind_names[a->kind], access_kind_names[b->kind])
               ?: strcmp(access_base_names[a->base], access_base_names[b->base])
               ?: strcmp(a->path, b->path)
               ?: ORDER(a->port, b->port) ?: ORDER(a->protocol, b->protocol);
}
