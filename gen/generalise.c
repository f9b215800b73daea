#include "gen/generalise.h"

#include "lib/access/notation.h"
#include "lib/util/file.h"

#include <fnmatch.h>
#include <string.h>

enum {
    SIBLINGS_TO_MERGE = 4,
    WITHHELD_TO_NAME = 8,
};

/* A use below one of these becomes a rule for it. A star is any one name. */
static const char *const read_whole[] = {
    "$PWD",         "/usr/lib", "/usr/lib64", "/usr/share", "/usr/include",
    "/usr/local/*", "/lib",     "/lib64",     "/opt/*",     "/proc",
    "/sys",         "/dev/pts", "/nix/store", NULL,
};

/* For another locale or time zone, and for scripts that discard output. */
static const struct {
    enum access_kind kind;
    const char *path;
} margin[] = {
    {ACCESS_READ, "/usr/share/locale"},
    {ACCESS_READ, "/usr/share/zoneinfo"},
    {ACCESS_READ, "/dev/null"},
    {ACCESS_WRITE, "/dev/null"},
};

/* These hold too much, or too much that is secret, to be granted unasked. */
static const char *const never_whole[] = {
    "/",
    "/home",
    "/home/*",
    "/root",
    "/etc",
    "/etc/ssh",
    "/etc/ssl",
    "/etc/pki",
    "/dev",
    "/run",
    "/run/user",
    "/run/user/*",
    "/var",
    "/var/lib",
    "/usr",
    "/usr/local/etc",
    "$HOME",
    "$HOME/.ssh",
    "$HOME/.gnupg",
    "$HOME/.aws",
    "$HOME/.kube",
    "$HOME/.docker",
    "$HOME/.cache",
    "$HOME/.config",
    "$HOME/.local",
    "$HOME/.local/share",
    NULL,
};
/* A new file needs the right to these, but a few reads do not earn them. */
static const char *const never_merged[] = {"$TMPDIR",  "/tmp",      "/var/tmp",
                                           "/usr/bin", "/usr/sbin", "/bin",
                                           "/sbin",    NULL};

/* The first of the globs that the rule's target matches, or NULL. */
static const char *find_glob(const struct access_rule *rule,
                             const char *const *globs, int flags)
{
    AUTO_FREE char *target = access_format_target(rule);

    while (*globs && fnmatch(*globs, target, FNM_PATHNAME | flags) != 0) {
        globs++;
    }
    return *globs;
}

static bool is_too_wide(const struct access_rule *rule,
                        const struct base_dirs *dirs)
{
    const char *home = dirs->paths[BASE_HOME];
    AUTO_FREE char *path = access_path(rule, dirs);

    return find_glob(rule, never_whole, 0) ||
           (home && path && path_within(home, path));
}

static bool is_transient(const struct workload *workload,
                         const struct access_rule *rule)
{
    bool transient = false;

    for (enum access_kind kind = ACCESS_CREATE; kind <= ACCESS_VANISHED;
         kind++) {
        const struct access_rule use = access_as(rule, kind);

        transient |= access_set_has(&workload->uses, &use);
    }
    return transient;
}

/* Landlock binds a rule to a file, not a name. So the rule for a file that
 * comes and goes must name the nearest directory that stays. */
static struct access_rule find_lasting(const struct workload *workload,
                                       const struct access_rule *need)
{
    struct access_rule lasting = access_copy(need);
    AUTO_ACCESS probe = access_copy(need);

    while (probe.base == BASE_ROOT && *probe.path) {
        bool transient = is_transient(workload, &probe);

        if (!access_go_up(&probe)) {
            break;
        }
        if (transient) {
            lasting.path[strlen(probe.path)] = '\0';
        }
    }
    return lasting;
}

/* Widens the rule to the directory of read_whole that holds it. Beside reading,
 * that serves terminals and processes, which have another number each time. */
static void widen_to_whole(struct access_rule *rule)
{
    const char *whole = find_glob(rule, read_whole, FNM_LEADING_DIR);
    bool numbered = string_equal(whole, "/dev/pts") ||
                    (rule->kind == ACCESS_WRITE && rule->base == BASE_ROOT &&
                     fnmatch("/proc/[0-9]*", rule->path, 0) == 0);

    if (whole &&
        (rule->kind == ACCESS_READ || rule->kind == ACCESS_LIST || numbered)) {
        while (!find_glob(rule, (const char *[]){whole, NULL}, 0) &&
               access_go_up(rule)) {
        }
    }
}

static bool add_if_narrow(const struct access_rule *rule,
                          const struct base_dirs *dirs,
                          const struct access_set *denied,
                          struct access_set *rules)
{
    bool narrow =
        !is_too_wide(rule, dirs) && !access_set_find_within(denied, rule);

    if (narrow) {
        access_set_push(rules, rule);
    }
    return narrow;
}

/* Tries the widest rule that makes sense, and then each directory from there
 * down to the need. Returns false if even that is too wide. */
static bool add_rule(const struct workload *workload,
                     const struct access_rule *need,
                     const struct access_set *denied, struct access_set *rules)
{
    const struct base_dirs *dirs = &workload->dirs;
    /* A socket's directory may hold an engine's socket too. */
    bool widens = need->kind != ACCESS_UNIX;
    AUTO_ACCESS lasting =
        widens ? find_lasting(workload, need) : access_copy(need);
    AUTO_ACCESS widest = access_abbreviate(&lasting, dirs);

    widen_to_whole(&widest);
    if (widens && add_if_narrow(&widest, dirs, denied, rules)) {
        return true;
    }
    for (size_t end = strlen(lasting.path);;
         end += 1 + strcspn(need->path + end + 1, "/")) {
        AUTO_ACCESS above = access_copy(need);

        above.path[end] = '\0';
        AUTO_ACCESS rule = access_abbreviate(&above, dirs);
        if (add_if_narrow(&rule, dirs, denied, rules)) {
            return true;
        }
        if (!need->path[end]) {
            return false;
        }
    }
}

static void warn_of_withheld(const struct workload *workload,
                             const struct access_rule *need,
                             const struct access_set *denied, notify_fn *warn,
                             struct strset *withheld)
{
    AUTO_ACCESS rule = access_abbreviate(need, &workload->dirs);
    AUTO_FREE char *name = access_format(&rule);

    if (strset_add(withheld, name) &&
        withheld->list.count <= WITHHELD_TO_NAME) {
        warn("workload '%s' needs %s, which is %s", workload->label, name,
             access_set_find_within(denied, &rule) ||
                     access_set_denies(denied, need)
                 ? "denied"
                 : "too wide to grant unasked; give --allow if you mean it");
    }
}

void generalise_uses(const struct workload *workload,
                     const struct access_set *denied, notify_fn *warn,
                     struct access_set *rules)
{
    AUTO_STRSET withheld = {0};

    array_each(use, &workload->uses) {
        AUTO_ACCESS need = access_need(use);

        if (use->kind != ACCESS_VANISHED &&
            (access_set_denies(denied, &need) ||
             !add_rule(workload, &need, denied, rules))) {
            warn_of_withheld(workload, &need, denied, warn, &withheld);
        }
    }
    if (withheld.list.count > WITHHELD_TO_NAME) {
        warn("workload '%s' needs %zu more that are left out; snug check lists "
             "them",
             workload->label, withheld.list.count - WITHHELD_TO_NAME);
    }
    for (size_t i = 0; i < COUNT_OF(margin); i++) {
        AUTO_ACCESS rule = access_of_path(margin[i].kind, margin[i].path);

        if (!access_set_find_within(denied, &rule)) {
            access_set_push(rules, &rule);
        }
    }
}

/* Returns whether anything was merged. */
static bool merge_once(struct access_set *rules,
                       const struct access_set *guarded)
{
    AUTO_ACCESS_SET parents = {0};
    size_t before = rules->count;
    size_t siblings = 0;

    array_each(rule, rules) {
        AUTO_ACCESS parent = access_copy(rule);

        if (parent.kind <= ACCESS_WRITE && access_go_up(&parent)) {
            access_set_push(&parents, &parent);
        }
    }
    array_sort(&parents, access_compare);
    array_each(parent, &parents) {
        siblings = siblings && access_compare(parent - 1, parent) == 0
                       ? siblings + 1
                       : 1;
        if (siblings == SIBLINGS_TO_MERGE &&
            !find_glob(parent, never_whole, 0) &&
            !find_glob(parent, never_merged, 0) &&
            !access_set_find_within(guarded, parent)) {
            access_set_push(rules, parent);
        }
    }
    access_set_reduce(rules);
    return rules->count < before;
}

void generalise_siblings(struct access_set *rules,
                         const struct access_set *guarded)
{
    access_set_reduce(rules);
    while (merge_once(rules, guarded)) {
    }
}
