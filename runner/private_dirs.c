/* A read-only system, with a /tmp, /run and /dev of the tool's own. */
#include "lib/access/notation.h"
#include "lib/access/resolve.h"
#include "lib/util/file.h"
#include "runner/mounts.h"
#include "runner/sandbox.h"

#include <inttypes.h>
#include <unistd.h>

/* All of these lie in one tmpfs, so that one size bounds them together. */
static const struct private_dir {
    const char *path;
    mode_t mode;
} private_dirs[] = {
    {"/tmp", 01777}, {"/run", 0755}, {"/dev", 0755}, {"/dev/shm", 01777}};

static const char *const devices[] = {"/dev/null",    "/dev/zero",
                                      "/dev/full",    "/dev/random",
                                      "/dev/urandom", "/dev/tty"};

static const char *const links[][2] = {
    {"/proc/self/fd", "/dev/fd"},       {"/proc/self/fd/0", "/dev/stdin"},
    {"/proc/self/fd/1", "/dev/stdout"}, {"/proc/self/fd/2", "/dev/stderr"},
    {"pts/ptmx", "/dev/ptmx"},
};

/* The real files that are to show through what covers them. */
struct view {
    const struct sandbox *sandbox;
    struct base_dirs dirs;
    const char *home; /* NULL unless it is hidden */
    detached_list own;
    detached_list carried;
};

static void view_done(struct view *view)
{
    base_dirs_done(&view->dirs);
    detached_done(&view->own);
    detached_done(&view->carried);
}

static bool is_hidden(const struct view *view, const char *path)
{
    bool hidden = view->home && path_within(path, view->home);

    for (size_t i = 0; i < COUNT_OF(private_dirs); i++) {
        hidden |= path_within(path, private_dirs[i].path);
    }
    return hidden;
}

/* A rule on one of these means the sandbox's own. */
static bool is_replaced(const char *path)
{
    bool replaced = path_within(path, "/proc") ||
                    path_within(path, "/dev/pts") ||
                    path_within(path, QUEUE_DIRECTORY) || !path[1];

    for (size_t i = 0; i < COUNT_OF(private_dirs); i++) {
        replaced |= string_equal(path, private_dirs[i].path);
    }
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        replaced |= string_equal(path, devices[i]);
    }
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        replaced |= string_equal(path, links[i][1]);
    }
    return replaced;
}

/* Returns the real path that the rule grants as a new string, or NULL. */
static char *find_granted(const struct view *view,
                          const struct access_rule *rule,
                          struct stat *ret_status)
{
    AUTO_CLOSE int handle = access_open(rule, &view->dirs);
    AUTO_FREE char *name = string_format("/proc/self/fd/%d", handle);

    return rule->base != BASE_TMPDIR && handle >= 0 &&
                   fstat(handle, ret_status) == 0
               ? realpath(name, NULL)
               : NULL;
}

struct grant {
    const struct access_rule *rule;
    char *real;
    struct stat status;
};

/* Adds a write: rule for what is to stay writable, and a read: rule for what
 * would only be hidden. */
static void list_carried(const struct view *view, const struct grant *grant,
                         struct access_set *out)
{
    const struct access_rule *rule = grant->rule;
    const char *real = grant->real;
    const mode_t mode = grant->status.st_mode;
    AUTO_FREE char *given = access_path(rule, &view->dirs);
    AUTO_STRV on_the_way = {0};

    if (!real || (is_replaced(real) && (rule->base != BASE_PWD || !real[1]))) {
        return;
    }
    if (rule->kind == ACCESS_WRITE && !view->sandbox->plan->sandbox.ephemeral &&
        (S_ISDIR(mode) || S_ISREG(mode))) {
        *array_push(out) = access_of_path(ACCESS_WRITE, real);
    } else if (is_hidden(view, real)) {
        *array_push(out) = access_of_path(ACCESS_READ, real);
    }
    if (!string_equal(given, real)) {
        file_list_links(given, &on_the_way);
    }
    array_each(link, &on_the_way) {
        if (is_hidden(view, *link) && !is_replaced(*link)) {
            *array_push(out) = access_of_path(ACCESS_READ, *link);
        }
    }
}

static int carry_grants(struct view *view, struct error *error)
{
    const struct plan *plan = view->sandbox->plan;
    const char *home = view->dirs.paths[BASE_HOME];
    AUTO_ARRAY ARRAY(struct grant) grants = {0};
    AUTO_ACCESS_SET carried = {0};

    view->home = home && home[1] ? home : NULL;
    array_each(rule, &plan->access) {
        struct grant *grant = array_push(&grants);

        grant->rule = rule;
        grant->real = find_granted(view, rule, &grant->status);
        if (home && grant->real && path_within(home, grant->real)) {
            view->home = NULL;
        }
    }
    array_each(grant, &grants) {
        list_carried(view, grant, &carried);
        free(grant->real);
    }
    /* The writable ones come last, and so lie on top. */
    access_set_reduce(&carried);
    array_each(rule, &carried) {
        const struct access_rule writing = access_as(rule, ACCESS_WRITE);

        if (rule->kind == ACCESS_WRITE ||
            !access_set_covers(&carried, &writing)) {
            TRY(mounts_detach(&view->carried, rule->path, rule->path,
                              rule->kind == ACCESS_WRITE ? AS_IT_IS : READ_ONLY,
                              error));
        }
    }
    return 0;
}

/* Through a writable mount, root could change the real files' modes. */
static int carry_system(struct view *view, struct error *error)
{
    AUTO_FREE char *resolver = plan_has_private_network(view->sandbox->plan)
                                   ? NULL
                                   : realpath("/etc/resolv.conf", NULL);

    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        AUTO_FREE char *real = realpath(devices[i], NULL);

        TRY(real ? mounts_detach(&view->carried, real, devices[i], READ_ONLY,
                                 error)
                 : 0);
    }
    return resolver && path_within(resolver, "/run")
               ? mounts_detach(&view->carried, resolver, resolver, READ_ONLY,
                               error)
               : 0;
}

/* Seen through an overlay, a socket has no listener. */
static int carry_sockets(const struct view *view, detached_list *sockets,
                         struct error *error)
{
    array_each(rule, &view->sandbox->plan->access) {
        struct stat status;
        AUTO_FREE char *real = rule->kind == ACCESS_UNIX
                                   ? find_granted(view, rule, &status)
                                   : NULL;
        AUTO_FREE char *name = access_format(rule);

        if (!real || !path_within(real, view->dirs.paths[BASE_PWD])) {
            continue;
        }
        if (S_ISSOCK(status.st_mode)) {
            TRY(mounts_detach(sockets, real, real, READ_ONLY, error));
        } else {
            view->sandbox->notify(
                "%s reaches no socket through the throw-away layer; give each "
                "socket a rule of its own",
                name);
        }
    }
    return 0;
}

static int carry_kept(const struct sandbox *sandbox, detached_list *list,
                      struct error *error)
{
    const char *keep = sandbox->plan->sandbox.keep;
    AUTO_FREE char *real = keep ? realpath(keep, NULL) : NULL;

    if (keep && !string_equal(real, sandbox->kept)) {
        return error_set(error, EXDEV, "--keep %s no longer leads to %s", keep,
                         sandbox->kept);
    }
    return keep ? mounts_detach(list, real, real, AS_IT_IS, error) : 0;
}

static int add_own(struct view *view, const char *path, mode_t mode,
                   struct error *error)
{
    AUTO_FREE char *source = string_format(SCRATCH "/%zu", view->own.count);

    mkdir(source, 0);
    chmod(source, mode);
    return mounts_detach(&view->own, source, path, AS_IT_IS, error);
}

static int make_own(struct view *view, struct error *error)
{
    const uint64_t memory =
        settings_limit(&view->sandbox->plan->settings, LIMIT_MEMORY);
    /* An empty file takes memory too. */
    AUTO_FREE char *size =
        string_format("size=%" PRIu64 ",nr_inodes=%" PRIu64, memory,
                      memory / (uint64_t)getpagesize());

    TRY(mounts_add_fresh("tmpfs", SCRATCH, MS_NODEV,
                         memory == LIMIT_NONE ? NULL : size, error));
    for (size_t i = 0; i < COUNT_OF(private_dirs); i++) {
        if (access(private_dirs[i].path, F_OK) == 0 ||
            string_starts(private_dirs[i].path, "/dev/")) {
            TRY(add_own(view, private_dirs[i].path, private_dirs[i].mode,
                        error));
        }
    }
    return view->home ? add_own(view, view->home, S_IRWXU, error) : 0;
}

/* The layer that takes the writes lies in the tmpfs of make_own. */
static int overlay_here(struct view *view, struct error *error)
{
    const char *here = view->dirs.paths[BASE_PWD];
    struct stat status;

    if (stat(".", &status) < 0) {
        return error_system(error, "cannot find the working directory");
    }
    mkdir(SCRATCH "/upper", S_IRWXU);
    chmod(SCRATCH "/upper", (status.st_mode & ALLPERMS) | S_IRWXU);
    mkdir(SCRATCH "/work", S_IRWXU);
    mkdir(SCRATCH "/merged", S_IRWXU);
    if (!here[1] || mount("overlay", SCRATCH "/merged", "overlay", MS_NOSUID,
                          "lowerdir=.,upperdir=" SCRATCH "/upper,"
                          "workdir=" SCRATCH "/work,userxattr") < 0) {
        error_describe(error, here[1] ? errno : 0,
                       "cannot lay a throw-away layer over %s", here);
        error_advise(error, "run it in a directory with no mount below it, on "
                            "Linux 5.12 or later");
        return -EINVAL;
    }
    return mounts_detach(&view->carried, SCRATCH "/merged", here, AS_IT_IS,
                         error);
}

static int fill_dev(const struct plan *plan, struct error *error)
{
    struct error ignored;

    TRY(mounts_add_fresh("devpts", "/dev/pts", MS_NOEXEC,
                         "newinstance,ptmxmode=666", error));
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        if (symlink(links[i][0], links[i][1]) < 0) {
            return error_system(error, "cannot make %s in the sandbox",
                                links[i][1]);
        }
    }
    /* For file rules to bind to. A kernel may have no queues at all. */
    if (plan->limits_access) {
        (void)mounts_add_fresh("mqueue", QUEUE_DIRECTORY, MS_NODEV | MS_NOEXEC,
                               NULL, &ignored);
    }
    return 0;
}

int private_dirs_mount(const struct sandbox *sandbox, struct error *error)
{
    const struct plan *plan = sandbox->plan;
    CLEANUP(view_done) struct view view = {.sandbox = sandbox};
    AUTO_DETACHED above_layer = {0};

    base_dirs_find(&view.dirs, NULL);
    if (!view.dirs.paths[BASE_PWD]) {
        return error_set(error, ENOENT, "cannot find the working directory");
    }
    TRY(carry_system(&view, error));
    TRY(plan->settings.private_dirs ? carry_grants(&view, error) : 0);
    TRY(plan->sandbox.ephemeral ? carry_sockets(&view, &above_layer, error)
                                : 0);
    TRY(carry_kept(sandbox, &above_layer, error));
    TRY(make_own(&view, error));
    TRY(plan->sandbox.ephemeral ? overlay_here(&view, error) : 0);
    TRY(mounts_seal_system(error));
    TRY(mounts_attach(&view.own, error));
    TRY(fill_dev(plan, error));
    TRY(mounts_attach(&view.carried, error));
    TRY(mounts_attach(&above_layer, error));
    mounts_make_place(view.dirs.paths[BASE_PWD], true);
    return 0;
}
