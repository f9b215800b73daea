#include "lib/access/exceptions.h"

#include "lib/access/notation.h"
#include "lib/util/file.h"

#include <string.h>

struct access_set access_resolve_exceptions(const struct access_set *exceptions,
                                            const struct base_dirs *dirs)
{
    struct access_set excepted = {0};

    array_each(rule, exceptions) {
        AUTO_FREE char *path = access_path(rule, dirs);
        AUTO_FREE char *real = path ? file_resolve(path, true) : NULL;

        if (real) {
            *array_push(&excepted) = access_of_path(rule->kind, real);
        }
    }
    access_set_sort(&excepted);
    return excepted;
}

const struct access_rule *
access_find_exception(const struct access_set *excepted,
                      const struct access_rule *use)
{
    const bool writes = use->kind == ACCESS_WRITE || use->kind >= ACCESS_CREATE;

    array_each(rule, excepted) {
        if (use->base == BASE_ROOT && access_is_use(use) &&
            (writes || rule->kind == ACCESS_READ) &&
            path_within(use->path, rule->path)) {
            return rule;
        }
    }
    return NULL;
}

static bool is_granted(const struct access_set *granted, enum access_kind kind,
                       const char *path)
{
    AUTO_ACCESS need = access_of_path(kind, path);

    return !granted || access_set_covers(granted, &need);
}

/* A mount needs something to stand on, and snug makes nothing in a workspace.
 */
static int add_cover(const struct access_rule *rule,
                     const struct access_set *granted,
                     const struct base_dirs *dirs, struct covers *covers,
                     struct error *error)
{
    AUTO_FREE char *name = access_format(rule);
    AUTO_FREE char *path = access_path(rule, dirs);
    AUTO_FREE char *real = path ? file_resolve(path, true) : NULL;
    AUTO_STRV links = {0};
    struct stat status;

    if (!real || !real[1] || path_within(real, "/proc") ||
        !file_list_links(path, &links)) {
        error_describe(error, 0, "cannot deny %s: no mount can cover it", name);
        error_advise(error, "allow narrower paths in its place");
        return -EINVAL;
    }
    const bool exists = lstat(real, &status) == 0;
    if (exists && !S_ISLNK(status.st_mode)) {
        *array_push(&covers->paths) = access_of_path(rule->kind, real);
        strv_merge(&covers->links, &links);
        return 0;
    }
    if (!exists && !is_granted(granted, rule->kind, real) &&
        !is_granted(granted, ACCESS_WRITE, real)) {
        return 0;
    }
    error_describe(error, 0, "cannot deny %s: there is no %s to cover", name,
                   path);
    error_advise(error,
                 strpbrk(rule->path, "*?")
                     ? "a rule names one path, and takes no pattern"
                     : "make it first, even empty, or leave the rule out");
    return -ENOENT;
}

int covers_find(const struct access_set *exceptions,
                const struct access_set *granted, const struct base_dirs *dirs,
                struct covers *covers, struct error *error)
{
    array_each(rule, exceptions) {
        TRY(add_cover(rule, granted, dirs, covers, error));
    }
    access_set_reduce(&covers->paths);
    return 0;
}

void covers_done(struct covers *covers)
{
    access_set_done(&covers->paths);
    strv_done(&covers->links);
}

int access_check_denials(const struct access_set *denied,
                         const struct access_set *rules,
                         const struct access_set *exceptions,
                         const struct base_dirs *dirs, struct error *error)
{
    AUTO_ACCESS_SET real = access_resolve_exceptions(denied, dirs);
    AUTO_ACCESS_SET covered = access_resolve_exceptions(exceptions, dirs);

    array_each(rule, rules) {
        AUTO_ACCESS here = access_expand(rule, dirs);

        array_each(denial, &real) {
            if ((rule->base == BASE_PWD || rule->base == BASE_TMPDIR) &&
                access_can_be_excepted(denial) &&
                access_set_covers(&(struct access_set){&here, 1}, denial) &&
                !access_find_exception(&covered, denial)) {
                AUTO_FREE char *wide = access_format(rule);
                AUTO_FREE char *narrow = access_format(denial);

                error_describe(error, 0,
                               "here the rule %s would grant %s, which the "
                               "profile denies",
                               wide, narrow);
                error_advise(error, "give --deny '%s'", narrow);
                return -EINVAL;
            }
        }
    }
    return 0;
}
