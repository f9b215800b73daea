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

static int check_hard_links(const struct access_rule *rule, struct error *error)
{
    const char *path = rule->path;
    AUTO_FREE char *name = access_format(rule);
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
static bool is_hidden(const struct plan *plan, const char *path)
{
    AUTO_ACCESS above = access_of_path(ACCESS_READ, path);
    struct stat status = {0};
    struct stat own;

    while (lstat(above.path, &status) < 0 && access_go_up(&above)) {
    }
    return !string_equal(above.path, path) && plan_has_private_dirs(plan) &&
           stat("/dev", &own) == 0 && own.st_dev == status.st_dev;
}

static void add_parents(const char *path, struct strset *parents)
{
    AUTO_ACCESS above = access_of_path(ACCESS_READ, path);

    while (access_go_up(&above) && *above.path) {
        strset_add(parents, above.path);
    }
}

/* The kernel will not rename or remove what any mount of the namespace stands
 * on. A directory mounted on itself would give EXDEV to each move into it, so
 * copies of the directories are piled up out of sight, each holding the one
 * below. Writes are covered here too, since they need a copy of the original.
 */
static int pin(const struct access_set *paths, const strv *links,
               struct error *error)
{
    AUTO_DETACHED copies = {0};
    AUTO_STRSET parents = {0};

    array_each(rule, paths) {
        add_parents(rule->path, &parents);
    }
    array_each(link, links) {
        add_parents(*link, &parents);
    }
    array_each(parent, &parents.list) {
        TRY(mounts_detach(&copies, *parent, SCRATCH, READ_ONLY, error));
    }
    array_each(rule, paths) {
        if (rule->kind == ACCESS_WRITE) {
            TRY(mounts_detach(&copies, rule->path, rule->path, READ_ONLY,
                              error));
        }
    }
    array_each(link, links) {
        TRY(mounts_detach(&copies, *link, *link, READ_ONLY, error));
    }
    return mounts_attach(&copies, error);
}

int covers_mount(const struct sandbox *sandbox, struct error *error)
{
    AUTO_ACCESS_SET paths = {0};
    AUTO_STRV links = {0};

    array_each(rule, &sandbox->covers.paths) {
        if (!is_hidden(sandbox->plan, rule->path)) {
            TRY(check_hard_links(rule, error));
            access_set_push(&paths, rule);
        }
    }
    array_each(link, &sandbox->covers.links) {
        if (!is_hidden(sandbox->plan, *link) && !path_within(*link, SCRATCH)) {
            strv_push(&links, *link);
        }
    }
    TRY(pin(&paths, &links, error));
    array_each(rule, &paths) {
        struct stat status = {0};

        if (rule->kind == ACCESS_READ) {
            stat(rule->path, &status);
            TRY(mounts_cover(rule->path, status.st_mode & S_IFMT, "", error));
        }
    }
    return 0;
}
