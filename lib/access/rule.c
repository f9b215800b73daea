#include "lib/access/rule.h"

#include "lib/util/file.h"

#include <fnmatch.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

const char *const access_kind_names[ACCESS_KIND_COUNT] = {
    [ACCESS_READ] = "read",     [ACCESS_LIST] = "list",
    [ACCESS_WRITE] = "write",   [ACCESS_EXEC] = "exec",
    [ACCESS_UNIX] = "unix",     [ACCESS_CONNECT] = "connect",
    [ACCESS_BIND] = "bind",     [ACCESS_CREATE] = "create",
    [ACCESS_REMOVE] = "remove", [ACCESS_VANISHED] = "vanished",
    [ACCESS_MOVE] = "move",     [ACCESS_MOVE_TREE] = "move-tree",
    [ACCESS_LINK] = "link",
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

struct access_rule access_of_ports(enum access_kind kind,
                                   struct port_range ports, uint8_t protocol)
{
    return (struct access_rule){.kind = kind,
                                .base = BASE_NONE,
                                .path = string_copy(""),
                                .ports = ports,
                                .protocol = protocol};
}

struct access_rule access_copy(const struct access_rule *rule)
{
    struct access_rule copy = *rule;

    copy.path = string_copy(rule->path);
    copy.destination =
        rule->destination ? string_copy(rule->destination) : NULL;
    copy.host = string_copy(rule->host);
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

/* A working directory that holds the home directory is no project, unless both
 * are temporary, and then its own name may be random. */
static bool is_project(const struct base_dirs *dirs)
{
    const char *here = dirs->paths[BASE_PWD];
    const char *home = dirs->paths[BASE_HOME];
    const char *temporary = dirs->paths[BASE_TMPDIR];

    return !home || !path_within(home, here) ||
           (temporary && path_within(here, temporary) &&
            !string_equal(here, temporary) && !string_equal(here, home));
}

struct access_rule access_abbreviate(const struct access_rule *rule,
                                     const struct base_dirs *dirs)
{
    struct access_rule shortest = *rule;

    for (size_t i = 0; rule->base == BASE_ROOT && i < VARIABLE_COUNT; i++) {
        const char *dir = dirs->paths[i];
        bool usable = dir && dir[1] && (i != BASE_PWD || is_project(dirs));

        if (usable && path_within(rule->path, dir) &&
            rule->path + strlen(dir) > shortest.path) {
            shortest.base = (enum access_base)i;
            shortest.path = rule->path + strlen(dir);
        }
    }
    return access_copy(&shortest);
}

struct access_rule access_expand(const struct access_rule *rule,
                                 const struct base_dirs *dirs)
{
    AUTO_FREE char *path = access_path(rule, dirs);

    return path ? access_of_path(rule->kind, path) : access_copy(rule);
}

void access_done(struct access_rule *rule)
{
    free(TAKE(rule->path, NULL));
    free(TAKE(rule->destination, NULL));
    free(TAKE(rule->host, NULL));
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

bool access_matches(const struct access_rule *rule, const char *glob)
{
    return rule->base == BASE_ROOT && fnmatch(glob, rule->path, 0) == 0;
}

bool access_is_use(const struct access_rule *rule)
{
    return rule->kind < ACCESS_VANISHED;
}

bool access_can_be_excepted(const struct access_rule *rule)
{
    return rule->kind == ACCESS_READ || rule->kind == ACCESS_WRITE;
}

bool access_is_range(const struct access_rule *rule)
{
    return rule->ports.first != rule->ports.last;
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
               ?: strcmp(a->destination ?: "", b->destination ?: "")
               ?: strcmp(a->host ?: "", b->host ?: "")
               ?: ORDER(a->ports.first, b->ports.first)
               ?: ORDER(a->ports.last, b->ports.last) ?: ORDER(a->protocol, b->protocol);
}

bool path_is_nscd_socket(const char *path)
{
    return string_equal(path, "/var/run/nscd/socket") ||
           string_equal(path, "/run/nscd/socket");
}
