/* Exceptions inside a grant. Landlock's rules only add, so each exception is a
 * mount that covers the path. */
#include "lib/access/notation.h"
#include "lib/util/file.h"
#include "runner/mounts.h"
#include "runner/sandbox.h"

#include <ftw.h>
#include <unistd.h>

enum {
    WALK_DESCRIPTORS = 16
};

struct covers {
    struct access_set paths; /* real ones */
    struct strset links;     /* that lead to those */
    struct strset parents;   /* of both */
};

static void covers_done(struct covers *covers)
{
    access_set_done(&covers->paths);
    strset_done(&covers->links);
    strset_done(&covers->parents);
}

/* nftw gives its callback no context. */
static char *found_link;

static int stop_at_hard_link(const char *path, const struct stat *status,
                             int type, struct FTW *place)
{
    (void)place;
    if (type == FTW_F && status->st_nlink > 1) {
        found_link = string_copy(path);
    }
    return found_link != NULL;
}

static int check_hard_links(const char *name, const char *path,
                            struct error *error)
{
    int walked = nftw(path, stop_at_hard_link, WALK_DESCRIPTORS, FTW_PHYS);
    AUTO_FREE char *linked = TAKE(found_link, NULL);

    if (!linked) {
        return walked < 0 ? error_system(error, "cannot look through %s", path)
                          : 0;
    }
    error_describe(error, 0,
                   "cannot deny %s: %s has a hard link, which would stay open",
                   name, linked);
    error_advise(error, "replace the file with a copy of itself");
    return -EMLINK;
}

/* Nothing of the real system can appear in the sandbox's own directories. */
static bool lies_in_own_dir(const struct plan *plan, const char *path)
{
    AUTO_ACCESS above = access_of_path(ACCESS_READ, path);
    struct stat status = {0};
    struct stat own;

    while (stat(above.path, &status) < 0 && access_go_up(&above)) {
    }
    return plan_has_private_dirs(plan) && stat("/dev", &own) == 0 &&
           own.st_dev == status.st_dev;
}

/* A mount needs something to stand on, and snug makes nothing in a workspace.
 */
static int check_missing(const struct sandbox *sandbox, const char *name,
                         enum access_kind kind, const char *path,
                         struct error *error)
{
    AUTO_FREE char *real = file_resolve(path, true);
    AUTO_ACCESS need = access_of_path(kind, real);
    struct stat dangling;

    if (lstat(path, &dangling) < 0 && !path_within(real, SCRATCH) &&
        (lies_in_own_dir(sandbox->plan, real) ||
         (sandbox->plan->limits_access &&
          !access_set_covers(&sandbox->granted, &need)))) {
        return 0;
    }
    error_describe(error, 0, "cannot deny %s: there is no %s to cover", name,
                   path);
    error_advise(error, "make it first, even empty, or leave the rule out");
    return -ENOENT;
}

static void add_parents(const char *path, struct strset *parents)
{
    AUTO_ACCESS above = access_of_path(ACCESS_READ, path);

    while (access_go_up(&above) && *above.path) {
        strset_add(parents, above.path);
    }
}

static int add_exception(const struct sandbox *sandbox,
                         const struct access_rule *rule,
                         const struct base_dirs *dirs, struct covers *covers,
                         struct error *error)
{
    AUTO_FREE char *name = access_format(rule);
    AUTO_FREE char *path = access_path(rule, dirs);
    AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
    AUTO_STRV links = {0};

    if (path && !real) {
        return check_missing(sandbox, name, rule->kind, path, error);
    }
    if (!real || !real[1] || path_within(real, SCRATCH) ||
        !file_list_links(path, &links)) {
        error_describe(error, 0, "cannot deny %s: no mount can cover it", name);
        error_advise(error, "allow narrower paths in its place");
        return -EINVAL;
    }
    TRY(check_hard_links(name, real, error));
    *array_push(&covers->paths) = access_of_path(rule->kind, real);
    add_parents(real, &covers->parents);
    array_each(link, &links) {
        strset_add(&covers->links, *link);
        add_parents(*link, &covers->parents);
    }
    return 0;
}

/* The kernel will not rename or remove what any mount of the namespace stands
 * on. A directory mounted on itself would give EXDEV to each move into it, so
 * copies of the directories are piled up out of sight, each holding the one
 * below. Writes are covered here too, since they need a copy of the original.
 */
static int pin(const struct covers *covers, struct error *error)
{
    AUTO_DETACHED copies = {0};

    array_each(parent, &covers->parents.list) {
        TRY(mounts_detach(&copies, *parent, SCRATCH, READ_ONLY, error));
    }
    array_each(rule, &covers->paths) {
        if (rule->kind == ACCESS_WRITE) {
            TRY(mounts_detach(&copies, rule->path, rule->path, READ_ONLY,
                              error));
        }
    }
    array_each(link, &covers->links.list) {
        TRY(mounts_detach(&copies, *link, *link, READ_ONLY, error));
    }
    return mounts_attach(&copies, error);
}

int covers_mount(const struct sandbox *sandbox, struct error *error)
{
    CLEANUP(covers_done) struct covers covers = {0};
    AUTO_BASE_DIRS dirs = {0};

    base_dirs_find(&dirs, NULL);
    array_each(rule, &sandbox->plan->exceptions) {
        TRY(add_exception(sandbox, rule, &dirs, &covers, error));
    }
    access_set_reduce(&covers.paths);
    TRY(pin(&covers, error));
    array_each(rule, &covers.paths) {
        struct stat status = {0};

        if (rule->kind == ACCESS_READ) {
            stat(rule->path, &status);
            TRY(mounts_cover(rule->path, status.st_mode & S_IFMT, "", error));
        }
    }
    return 0;
}
