#include "gen/access.h"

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
    "/sys",         "/dev/pts", "/nix/store",
};

/* What glibc reads in another locale or time zone, and what scripts discard to.
 */
static const char *const margin[] = {"read:/usr/share/locale",
                                     "read:/usr/share/zoneinfo",
                                     "read:/dev/null", "write:/dev/null"};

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
};
/* A new file needs the right to these, but a few reads do not earn them. */
static const char *const never_merged[] = {
    "$TMPDIR", "/tmp", "/var/tmp", "/usr/bin", "/usr/sbin", "/bin", "/sbin"};

static bool is_among(const char *path, const char *const *list, size_t count)
{
    bool found = false;

    for (size_t i = 0; i < count; i++) {
        found |= fnmatch(list[i], path, FNM_PATHNAME) == 0;
    }
    return found;
}

static bool is_too_wide(const char *rule, const struct places *places)
{
    const char *target = access_target(rule);
    const char *home = places->paths[VARIABLE_HOME];
    AUTO_FREE char *expanded = access_expand(rule, places);

    return is_among(target, never_whole, COUNT_OF(never_whole)) ||
           (home && expanded &&
            access_path_within(home, access_target(expanded)));
}

static void cut_last_name(char *word)
{
    char *slash = strrchr(access_target(word), '/');

    if (slash) {
        slash[slash == access_target(word)] = '\0';
    }
}

static bool was_used(const struct workload *workload, enum access_kind kind,
                     const char *path)
{
    AUTO_FREE char *word = access_make(kind, path);

    return string_equal(words_seek(&workload->uses, word), word);
}

/* A rule binds to a file, not a name. So for a file that comes and goes, it
 * goes to the nearest directory that stays. */
static char *find_lasting(const struct workload *workload, const char *use)
{
    char *rule = access_need(use);
    AUTO_FREE char *probe = string_copy(rule);

    while (*access_target(probe) == '/' && access_target(probe)[1]) {
        const char *path = access_target(probe);
        bool passing = was_used(workload, ACCESS_CREATE, path) ||
                       was_used(workload, ACCESS_REMOVE, path) ||
                       was_used(workload, ACCESS_VANISHED, path);

        cut_last_name(probe);
        if (passing) {
            rule[strlen(probe)] = '\0';
        }
    }
    return rule;
}

static void collapse(char *rule)
{
    char *target = (char *)access_target(rule);
    enum access_kind kind = access_kind(rule);
    bool reading = kind == ACCESS_READ || kind == ACCESS_LIST;
    /* A process has another number each time. */
    bool per_process =
        kind == ACCESS_WRITE && fnmatch("/proc/[0-9]*", target, 0) == 0;

    for (size_t i = 0; i < COUNT_OF(read_whole); i++) {
        size_t length = strcspn(read_whole[i], "*");
        bool any_name = read_whole[i][length];

        if ((reading || per_process ||
             string_equal(read_whole[i], "/dev/pts")) &&
            (any_name ? strncmp(target, read_whole[i], length) == 0
                      : access_path_within(target, read_whole[i]))) {
            target[length + (any_name ? strcspn(target + length, "/") : 0)] =
                '\0';
        }
    }
}

/* Returns NULL if only a rule that is too wide would do. */
static char *choose_rule(const struct workload *workload, const char *use,
                         const struct access_set *denied)
{
    const struct places *places = &workload->places;
    AUTO_FREE char *lasting = find_lasting(workload, use);
    AUTO_FREE char *need = access_need(use);
    AUTO_FREE char *wide = access_abbreviate(lasting, places);
    /* A socket's directory may hold an engine's socket too. */
    bool widens = access_kind(use) != ACCESS_UNIX;

    if (access_set_denies(denied, need)) {
        return NULL;
    }
    collapse(wide);
    if (widens && !is_too_wide(wide, places) &&
        !access_set_find_within(denied, wide)) {
        return TAKE(wide, NULL);
    }
    for (size_t end = strlen(widens ? lasting : need);;
         end += 1 + strcspn(need + end + 1, "/")) {
        AUTO_FREE char *part = string_format("%.*s", (int)end, need);
        AUTO_FREE char *rule = access_abbreviate(part, places);

        if (!is_too_wide(rule, places) &&
            !access_set_find_within(denied, rule)) {
            return TAKE(rule, NULL);
        }
        if (!need[end]) {
            return NULL;
        }
    }
}

static void warn_of_withheld(const struct workload *workload, const char *use,
                             const struct access_set *denied, notify_fn *warn,
                             struct word_set *withheld)
{
    AUTO_FREE char *need = access_need(use);
    AUTO_FREE char *shown = access_abbreviate(need, &workload->places);

    if (word_set_add(withheld, shown) &&
        withheld->list.count <= WITHHELD_TO_NAME) {
        warn("workload '%s' needs %s, which is %s", workload->label, shown,
             access_set_find_within(denied, shown) ||
                     access_set_denies(denied, need)
                 ? "denied"
                 : "too wide to grant unasked; give --allow if you mean it");
    }
}

void access_generalise(const struct workload *workload,
                       const struct access_set *denied, notify_fn *warn,
                       word_list *rules)
{
    AUTO_WORD_SET withheld = {0};

    array_each(use, &workload->uses) {
        if (access_kind(*use) == ACCESS_VANISHED) {
            continue;
        }
        char *rule = choose_rule(workload, *use, denied);
        if (rule) {
            *array_push(rules) = rule;
        } else {
            warn_of_withheld(workload, *use, denied, warn, &withheld);
        }
    }
    if (withheld.list.count > WITHHELD_TO_NAME) {
        warn("workload '%s' needs %zu more that are left out; snug check lists "
             "them",
             workload->label, withheld.list.count - WITHHELD_TO_NAME);
    }
    for (size_t i = 0; i < COUNT_OF(margin); i++) {
        if (!access_set_find_within(denied, margin[i])) {
            words_push(rules, margin[i]);
        }
    }
}

struct family {
    size_t children;
    char parent[];
};

static int compare_families(const void *a, const void *b)
{
    return strcmp(((const struct family *)a)->parent,
                  ((const struct family *)b)->parent);
}

/* Returns how many children the parent now has. */
static size_t count_child(struct lookup *families, const char *parent)
{
    size_t size = sizeof(struct family) + strlen(parent) + 1;
    AUTO_FREE struct family *probe = memory_zeroed(1, size);

    memcpy(probe->parent, parent, size - sizeof *probe);
    struct family *family = lookup_add(families, probe, size, compare_families);
    return ++family->children;
}

/* Returns whether anything was merged. */
static bool merge_once(struct access_set *rules,
                       const struct access_set *guarded)
{
    AUTO_WORDS all = TAKE(rules->sorted, (word_list){0});
    struct lookup families = {0};
    size_t before = all.count;

    for (size_t i = 0; i < before; i++) {
        AUTO_FREE char *parent = string_copy(all.items[i]);

        if (access_kind(parent) > ACCESS_WRITE || !strchr(parent, '/')) {
            continue;
        }
        cut_last_name(parent);
        const char *target = access_target(parent);
        if (count_child(&families, parent) == SIBLINGS_TO_MERGE &&
            !is_among(target, never_whole, COUNT_OF(never_whole)) &&
            !is_among(target, never_merged, COUNT_OF(never_merged)) &&
            !access_set_find_within(guarded, parent)) {
            words_push(&all, parent);
        }
    }
    lookup_done(&families, free);
    *rules = access_set_of(&all);
    access_set_reduce(rules);
    return rules->sorted.count < before;
}

void access_merge_siblings(struct access_set *rules,
                           const struct access_set *guarded)
{
    access_set_reduce(rules);
    while (merge_once(rules, guarded)) {
    }
}
