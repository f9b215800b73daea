#include "lib/access/resolve.h"

#include "lib/access/notation.h"
#include "lib/access/streams.h"
#include "lib/util/file.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Whether a rule that does not depend on where snug runs covers the need. */
static bool is_granted_outright(const struct access_set *rules,
                                const struct access_rule *need,
                                const struct base_dirs *dirs)
{
    AUTO_ACCESS in_home = access_abbreviate(
        need, &(struct base_dirs){.paths[BASE_HOME] = dirs->paths[BASE_HOME]});

    return access_set_covers(rules, need) || access_set_covers(rules, &in_home);
}

int access_check_base_dirs(const struct access_set *rules,
                           const struct base_dirs *dirs, struct error *error)
{
    array_each(rule, rules) {
        AUTO_FREE char *path = access_path(rule, dirs);

        if ((rule->base != BASE_PWD && rule->base != BASE_TMPDIR) || !path ||
            !path_within(dirs->paths[BASE_HOME] ?: "/", path)) {
            continue;
        }
        AUTO_ACCESS need = access_of_path(rule->kind, path);
        AUTO_FREE char *given = access_format(rule);
        AUTO_FREE char *meant = access_format(&need);
        if (!is_granted_outright(rules, &need, dirs)) {
            error_describe(error, 0, "here the rule %s would grant all of %s",
                           given,
                           *need.path ? "the home directory" : "the system");
            error_advise(error, "%s, or give --allow '%s'",
                         rule->base == BASE_PWD
                             ? "run it in a project's directory"
                             : "set TMPDIR to a directory of its own",
                         meant);
            return -EINVAL;
        }
    }
    return 0;
}

/* A checkout may be anyone's, so a link in it must not lead a rule outside.
 * Returns a new string, or NULL if one does. */
static char *follow_links(const struct access_rule *rule, const char *path,
                          bool last_too, const struct base_dirs *dirs)
{
    AUTO_FREE char *resolved = file_resolve(path, last_too);

    return rule->base == BASE_PWD &&
                   !path_within(resolved, dirs->paths[BASE_PWD])
               ? NULL
               : TAKE(resolved, NULL);
}

char *access_real_path(const struct access_rule *rule,
                       const struct base_dirs *dirs)
{
    AUTO_FREE char *path = access_path(rule, dirs);

    return path ? follow_links(rule, path, true, dirs) : NULL;
}

static int open_beneath_pwd(const struct access_rule *rule, const char *path,
                            const struct base_dirs *dirs)
{
    /* The kernel checks again, in case a link has changed since. */
    const struct open_how beneath = {.flags = O_PATH | O_CLOEXEC,
                                     .resolve = RESOLVE_BENEATH};
    AUTO_FREE char *resolved = follow_links(rule, path, true, dirs);

    if (!resolved) {
        return -EXDEV;
    }
    const char *rest = resolved + strlen(dirs->paths[BASE_PWD]);
    rest += *rest == '/';
    int handle = (int)syscall(SYS_openat2, AT_FDCWD, *rest ? rest : ".",
                              &beneath, sizeof beneath);
    return handle < 0 ? -errno : handle;
}

int access_open(const struct access_rule *rule, const struct base_dirs *dirs)
{
    AUTO_FREE char *path = access_path(rule, dirs);

    if (!path) {
        return -ENOENT;
    }
    if (rule->base == BASE_PWD) {
        return open_beneath_pwd(rule, path, dirs);
    }
    int handle = open(path, O_PATH | O_CLOEXEC);
    return handle < 0 ? -errno : handle;
}

static void add_granted(const struct access_rule *rule,
                        const struct base_dirs *dirs, bool may_be_made,
                        struct access_set *granted)
{
    AUTO_FREE char *path = access_path(rule, dirs);

    if (!path) {
        access_set_push(granted, rule);
        return;
    }
    if (!may_be_made && rule->kind != ACCESS_UNIX && access(path, F_OK) < 0) {
        return;
    }
    /* An engine's socket is traced under its link's name. */
    for (int last_too = 1; last_too >= 0; last_too--) {
        AUTO_FREE char *resolved = follow_links(rule, path, last_too, dirs);

        if (!resolved) {
            return;
        }
        *array_push(granted) = access_of_path(rule->kind, resolved);
    }
}

static void add_streams(struct access_set *granted)
{
    AUTO_STREAMS streams = streams_find();

    array_each(stream, &streams) {
        if (*stream->path == '/' && stream->reads) {
            *array_push(granted) = access_of_path(ACCESS_READ, stream->path);
        }
        if (*stream->path == '/' && stream->writes) {
            *array_push(granted) = access_of_path(ACCESS_WRITE, stream->path);
        }
    }
}

struct access_set access_resolve(const struct access_set *rules,
                                 const struct base_dirs *dirs, bool may_be_made)
{
    struct access_set granted = {0};

    array_each(rule, rules) {
        add_granted(rule, dirs, may_be_made, &granted);
        /* Sending from an unbound socket binds it. */
        if (rule->kind == ACCESS_CONNECT && rule->protocol == IPPROTO_UDP) {
            *array_push(&granted) = access_of_ports(
                ACCESS_BIND, (struct port_range){0}, IPPROTO_UDP);
        }
    }
    add_streams(&granted);
    access_set_sort(&granted);
    return granted;
}

bool access_reaches_queues(void)
{
    const long queue_magic = 0x19800202;
    struct statfs system;

    return statfs(QUEUE_DIRECTORY, &system) == 0 &&
           system.f_type == queue_magic;
}
