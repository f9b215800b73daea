#include "gen/generalise.h"

#include "gen/denials.h"
#include "lib/access/breadth.h"
#include "lib/access/needs.h"
#include "lib/access/notation.h"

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

/* A new file needs the right to these, but a few reads do not earn them. */
static const char *const never_merged[] = {"$TMPDIR",  "/tmp",      "/var/tmp",
                                           "/usr/bin", "/usr/sbin", "/bin",
                                           "/sbin",    NULL};

static bool has_as(const struct workload *workload,
                   const struct access_rule *rule, enum access_kind kind)
{
    const struct access_rule use = access_as(rule, kind);

    return access_set_has(&workload->uses, &use);
}

static bool is_transient(const struct workload *workload,
                         const struct access_rule *rule)
{
    return has_as(workload, rule, ACCESS_CREATE) ||
           has_as(workload, rule, ACCESS_REMOVE) ||
           has_as(workload, rule, ACCESS_VANISHED);
}

/* Whether the path will be missing when the job next starts, and may well have
 * another name then. An input that the workload consumed is not. */
static bool is_temporary(const struct workload *workload,
                         const struct access_rule *rule)
{
    AUTO_ACCESS probe = access_copy(rule);

    do {
        if (has_as(workload, &probe, ACCESS_VANISHED) &&
            (has_as(workload, &probe, ACCESS_CREATE) ||
             !has_as(workload, &probe, ACCESS_REMOVE))) {
            return true;
        }
    } while (access_go_up(&probe));
    return false;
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
    const char *whole = access_find_glob(rule, read_whole, FNM_LEADING_DIR);
    bool numbered =
        string_equal(whole, "/dev/pts") ||
        (rule->kind == ACCESS_WRITE && access_matches(rule, "/proc/[0-9]*"));

    if (whole &&
        (rule->kind == ACCESS_READ || rule->kind == ACCESS_LIST || numbered)) {
        while (!access_find_glob(rule, (const char *[]){whole, NULL}, 0) &&
               access_go_up(rule)) {
        }
    }
}

/* The learning of one workload's rules. */
struct lesson {
    const struct workload *workload;
    const struct access_set *denied;
    const struct access_set *given; /* by absolute paths */
    notify_fn *warn;
    struct access_set *rules;
    struct strset withheld;
    struct strset made;
};

static bool add_if_narrow(const struct lesson *lesson,
                          const struct access_rule *absolute)
{
    const struct base_dirs *dirs = &lesson->workload->dirs;
    AUTO_ACCESS rule = access_abbreviate(absolute, dirs);
    bool narrow = !access_is_wide(&rule) && !access_holds_home(&rule, dirs) &&
                  !access_set_find_within(lesson->denied, &rule);

    if (narrow) {
        access_set_push(lesson->rules, &rule);
    }
    return narrow;
}

static void withhold(struct lesson *lesson, const struct access_rule *need)
{
    AUTO_ACCESS rule = access_abbreviate(need, &lesson->workload->dirs);
    AUTO_FREE char *name = access_format(&rule);
    bool denied = access_set_find_within(lesson->denied, &rule) ||
                  access_set_denies(lesson->denied, need);

    if ((denied || !access_set_covers(lesson->given, need)) &&
        strset_add(&lesson->withheld, name) &&
        lesson->withheld.list.count <= WITHHELD_TO_NAME) {
        lesson->warn(
            "workload '%s' needs %s, which is %s", lesson->workload->label,
            name,
            denied ? "denied"
                   : "too wide to grant unasked; give --allow if you mean it");
    }
}

/* The last resort: a rule with a denial inside, which becomes an exception. */
static void grant_around(struct lesson *lesson, const struct access_rule *need)
{
    const struct base_dirs *dirs = &lesson->workload->dirs;
    AUTO_ACCESS rule = access_abbreviate(need, dirs);

    if (access_set_find_within(lesson->denied, &rule) &&
        !denials_find_firm(lesson->denied, &rule) && !access_is_wide(&rule) &&
        !access_holds_home(&rule, dirs)) {
        access_set_push(lesson->rules, &rule);
    } else {
        withhold(lesson, need);
    }
}

static void warn_if_made(struct lesson *lesson, const struct access_rule *path)
{
    const struct workload *workload = lesson->workload;
    AUTO_ACCESS rule = access_abbreviate(path, &workload->dirs);
    AUTO_FREE char *name = access_format_target(&rule);

    if (has_as(workload, path, ACCESS_CREATE) &&
        strset_add(&lesson->made, name) &&
        lesson->made.list.count <= WITHHELD_TO_NAME) {
        lesson->warn("workload '%s' may have made %s, in a directory too wide "
                     "to grant; its rule holds only while that name exists",
                     workload->label, name);
    }
}

/* Tries the widest rule that makes sense, and then each directory from there
 * down to the need, but no temporary name. */
static void learn_path(struct lesson *lesson, const struct access_rule *need)
{
    const struct workload *workload = lesson->workload;
    AUTO_ACCESS lasting = find_lasting(workload, need);
    AUTO_ACCESS widest = access_abbreviate(&lasting, &workload->dirs);

    widen_to_whole(&widest);
    if (add_if_narrow(lesson, &widest)) {
        return;
    }
    for (size_t end = strlen(lasting.path);;
         end += 1 + strcspn(need->path + end + 1, "/")) {
        AUTO_ACCESS above = access_copy(need);

        above.path[end] = '\0';
        if (is_temporary(workload, &above)) {
            grant_around(lesson, &lasting);
            return;
        }
        if (add_if_narrow(lesson, &above)) {
            warn_if_made(lesson, &above);
            return;
        }
        if (!need->path[end]) {
            grant_around(lesson, need);
            return;
        }
    }
}

/* A socket's directory may hold an engine's socket too, so it is never widened.
 * One that the tool makes itself needs no rule. */
static void learn_socket(struct lesson *lesson, const struct access_rule *need)
{
    if (!(has_as(lesson->workload, need, ACCESS_CREATE) &&
          is_temporary(lesson->workload, need)) &&
        !add_if_narrow(lesson, need)) {
        withhold(lesson, need);
    }
}

static void learn_use(struct lesson *lesson, const struct access_rule *use)
{
    AUTO_ACCESS need = access_need(use);
    const struct access_rule itself = access_as(use, need.kind);

    if (access_set_denies(lesson->denied, &itself)) {
        withhold(lesson, &need);
    } else if (need.protocol) {
        access_set_push(lesson->rules, &need);
    } else if (need.kind == ACCESS_UNIX) {
        learn_socket(lesson, &need);
    } else {
        learn_path(lesson, &need);
    }
}

/* A rule on the link's target would be lost when a daemon replaces that. */
static void learn_link(const struct lesson *lesson,
                       const struct access_rule *link)
{
    AUTO_ACCESS directory = access_of_path(ACCESS_READ, link->destination);

    access_go_up(&directory);
    AUTO_ACCESS rule = access_abbreviate(&directory, &lesson->workload->dirs);
    if (!access_find_glob(&rule, never_merged, 0) &&
        !access_set_denies(lesson->denied, &directory)) {
        add_if_narrow(lesson, &directory);
    }
}

static void finish(struct lesson *lesson)
{
    if (lesson->withheld.list.count > WITHHELD_TO_NAME) {
        lesson->warn(
            "workload '%s' needs %zu more that are left out; snug check "
            "lists them",
            lesson->workload->label,
            lesson->withheld.list.count - WITHHELD_TO_NAME);
    }
    strset_done(&lesson->withheld);
    strset_done(&lesson->made);
}

void generalise_uses(const struct workload *workload,
                     const struct access_set *given,
                     const struct access_set *denied, notify_fn *warn,
                     struct access_set *rules)
{
    AUTO_ACCESS_SET expanded = access_set_expand(given, &workload->dirs);
    struct lesson lesson = {.workload = workload,
                            .denied = denied,
                            .given = &expanded,
                            .warn = warn,
                            .rules = rules};
    bool unnamed = false;

    array_each(use, &workload->uses) {
        if (access_names_thread(&workload->uses, use)) {
            unnamed |=
                use->kind <= ACCESS_WRITE && !access_set_covers(&expanded, use);
        } else if (access_is_use(use)) {
            learn_use(&lesson, use);
        } else if (use->kind == ACCESS_LINK) {
            learn_link(&lesson, use);
        }
    }
    if (unnamed) {
        warn("workload '%s' %s", workload->label, thread_name_warning);
    }
    finish(&lesson);
}

void generalise_moves(const struct workload *workload,
                      const struct access_set *denied, struct access_set *rules,
                      struct strset *warnings)
{
    AUTO_ACCESS_SET granted = access_set_expand(rules, &workload->dirs);
    const struct lesson lesson = {
        .workload = workload, .denied = denied, .rules = rules};
    AUTO_ACCESS_SET gains = {0};

    array_each(use, &workload->uses) {
        access_find_gains(&granted, use, &gains);
    }
    access_set_reduce(&gains);
    array_each(gain, &gains) {
        AUTO_ACCESS lasting = find_lasting(workload, gain);
        AUTO_ACCESS rule = access_abbreviate(&lasting, &workload->dirs);
        AUTO_FREE char *name = access_format(&rule);
        /* The directory may hold any socket, an engine's too. */
        bool added = rule.kind != ACCESS_UNIX &&
                     !access_set_denies(denied, &lasting) &&
                     add_if_narrow(&lesson, &lasting);
        AUTO_FREE char *warning = string_format(
            "workload '%s' moves a file to where it would gain a right, so %s "
            "%s",
            workload->label,
            added ? "it is also granted" : "the move fails without", name);

        strset_add(warnings, warning);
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
        if (siblings == SIBLINGS_TO_MERGE && !access_is_wide(parent) &&
            !access_find_glob(parent, never_merged, 0) &&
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
