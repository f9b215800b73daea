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

static bool covers_denied(const char *rule, const word_list *denied)
{
    array_each(denial, denied) {
        if (access_covers(rule, *denial)) {
            return true;
        }
    }
    return false;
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

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool was_used(const struct workload *workload, enum access_kind kind,
                     const char *path)
{
    AUTO_FREE char *word = access_make(kind, path);

    return bsearch(&word, workload->uses.items, workload->uses.count,
                   sizeof word, compare_words);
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
                         const word_list *denied)
{
    const struct places *places = &workload->places;
    AUTO_FREE char *lasting = find_lasting(workload, use);
    AUTO_FREE char *need = access_need(use);
    AUTO_FREE char *wide = access_abbreviate(lasting, places);
    /* A socket's directory may hold an engine's socket too. */
    bool widens = access_kind(use) != ACCESS_UNIX;

    if (access_is_denied(denied, need)) {
        return NULL;
    }
    collapse(wide);
    if (widens && !is_too_wide(wide, places) && !covers_denied(wide, denied)) {
        return TAKE(wide, NULL);
    }
    for (size_t end = strlen(widens ? lasting : need);;
         end += 1 + strcspn(need + end + 1, "/")) {
        AUTO_FREE char *part = string_format("%.*s", (int)end, need);
        AUTO_FREE char *rule = access_abbreviate(part, places);

        if (!is_too_wide(rule, places) && !covers_denied(rule, denied)) {
            return TAKE(rule, NULL);
        }
        if (!need[end]) {
            return NULL;
        }
    }
}

void access_generalise(const struct workload *workload, const word_list *denied,
                       notify_fn *warn, word_list *rules)
{
    AUTO_WORDS withheld = {0};

    array_each(use, &workload->uses) {
        if (access_kind(*use) == ACCESS_VANISHED) {
            continue;
        }
        char *rule = choose_rule(workload, *use, denied);
        AUTO_FREE char *need = access_need(*use);
        AUTO_FREE char *shown = access_abbreviate(need, &workload->places);
        if (rule) {
            *array_push(rules) = rule;
        } else if (withheld.count < ACCESS_RULE_LIMIT &&
                   words_add(&withheld, shown) &&
                   withheld.count <= WITHHELD_TO_NAME) {
            warn(
                "workload '%s' needs %s, which is %s", workload->label, shown,
                covers_denied(shown, denied) || access_is_denied(denied, need)
                    ? "denied"
                    : "too wide to grant unasked; give --allow if you mean it");
        }
    }
    if (withheld.count > WITHHELD_TO_NAME) {
        warn("workload '%s' needs %zu more that are left out; snug check lists "
             "them",
             workload->label, withheld.count - WITHHELD_TO_NAME);
    }
    for (size_t i = 0; i < COUNT_OF(margin); i++) {
        if (!covers_denied(margin[i], denied)) {
            *array_push(rules) = string_copy(margin[i]);
        }
    }
}

static void drop_repeats(word_list *rules)
{
    size_t kept = 0;

    words_sort(rules);
    array_each(rule, rules) {
        if (kept && string_equal(*rule, rules->items[kept - 1])) {
            free(*rule);
        } else {
            rules->items[kept++] = *rule;
        }
    }
    rules->count = kept;
}

static bool is_present(const word_list *rules, enum access_kind kind,
                       const char *target)
{
    AUTO_FREE char *word = access_make(kind, target);

    return bsearch(&word, rules->items, rules->count, sizeof word,
                   compare_words);
}

static bool is_covered(const word_list *rules, const char *rule)
{
    enum access_kind kind = access_kind(rule);
    enum access_kind stronger =
        kind == ACCESS_LIST ? ACCESS_READ : ACCESS_KIND_COUNT;
    AUTO_FREE char *above = string_copy(rule);

    for (size_t length = 0; !access_is_port(rule) && length != strlen(above);
         cut_last_name(above)) {
        const char *target = access_target(above);

        if ((length && is_present(rules, kind, target)) ||
            (stronger != ACCESS_KIND_COUNT &&
             is_present(rules, stronger, target))) {
            return true;
        }
        length = strlen(above);
    }
    return false;
}

static void drop_covered(word_list *rules)
{
    word_list kept = {0};

    drop_repeats(rules);
    array_each(rule, rules) {
        if (!is_covered(rules, *rule)) {
            *array_push(&kept) = string_copy(*rule);
        }
    }
    words_done(rules);
    *rules = kept;
}

/* Returns whether anything was merged. */
static bool merge_siblings(word_list *rules, const word_list *denied)
{
    AUTO_WORDS parents = {0};
    size_t before = rules->count;

    array_each(rule, rules) {
        if (access_kind(*rule) <= ACCESS_WRITE && strchr(*rule, '/')) {
            *array_push(&parents) = string_copy(*rule);
            cut_last_name(parents.items[parents.count - 1]);
        }
    }
    words_sort(&parents);
    for (size_t i = SIBLINGS_TO_MERGE - 1; i < parents.count; i++) {
        const char *parent = parents.items[i];
        const char *target = access_target(parent);

        if (string_equal(parent, parents.items[i - (SIBLINGS_TO_MERGE - 1)]) &&
            !is_among(target, never_whole, COUNT_OF(never_whole)) &&
            !is_among(target, never_merged, COUNT_OF(never_merged)) &&
            !covers_denied(parent, denied)) {
            *array_push(rules) = string_copy(parent);
        }
    }
    drop_covered(rules);
    return rules->count < before;
}

void access_tidy(word_list *rules, const word_list *denied, bool merge)
{
    drop_covered(rules);
    while (merge && merge_siblings(rules, denied)) {
    }
}
