#include "core/access/set.h"

#include <string.h>

struct access_set access_set_of(const word_list *rules)
{
    struct access_set set = {0};

    words_append(&set.sorted, rules);
    words_sort(&set.sorted);
    return set;
}

void access_set_done(struct access_set *set)
{
    words_done(&set->sorted);
}

bool access_set_has(const struct access_set *set, const char *rule)
{
    return string_equal(words_seek(&set->sorted, rule), rule);
}

static const char *find_start(const struct access_set *set,
                              enum access_kind kind, const char *start)
{
    AUTO_FREE char *prefix = access_make(kind, start);
    const char *found = words_seek(&set->sorted, prefix);

    return string_starts(found, prefix) ? found : NULL;
}

/* Whether a member of this kind names a directory that holds the path. */
static bool holds_above(const struct access_set *set, enum access_kind kind,
                        const char *path)
{
    AUTO_FREE char *root = access_make(kind, "/");
    AUTO_FREE char *word = access_make(kind, path);
    bool found = !string_equal(path, "/") && access_set_has(set, root);

    for (char *slash; !found && (slash = strrchr(word, '/'));) {
        *slash = '\0';
        found = access_set_has(set, word);
    }
    return found;
}

static bool holds(const struct access_set *set, enum access_kind kind,
                  const char *target)
{
    AUTO_FREE char *word = access_make(kind, target);

    if (*target == '@') {
        return find_start(set, kind, "@");
    }
    return access_set_has(set, word) ||
           (!access_is_port(word) && holds_above(set, kind, target));
}

bool access_set_covers(const struct access_set *set, const char *need)
{
    enum access_kind kind = access_kind(need);
    const char *target = access_target(need);

    return holds(set, kind, target) ||
           (kind == ACCESS_LIST && holds(set, ACCESS_READ, target)) ||
           (kind == ACCESS_READ && holds(set, ACCESS_EXEC, target));
}

bool access_set_denies(const struct access_set *set, const char *rule)
{
    enum access_kind kind = access_kind(rule);
    const char *target = access_target(rule);

    return holds(set, kind, target) ||
           ((kind == ACCESS_LIST || kind == ACCESS_EXEC) &&
            holds(set, ACCESS_READ, target));
}

static const char *find_below(const struct access_set *set,
                              enum access_kind kind, const char *target)
{
    AUTO_FREE char *word = access_make(kind, target);
    AUTO_FREE char *inside = string_format("%s/", target);

    if (*target == '@') {
        return find_start(set, kind, "@");
    }
    if (string_equal(target, "/")) {
        return find_start(set, kind, "/") ?: find_start(set, kind, "$");
    }
    if (access_set_has(set, word)) {
        return words_seek(&set->sorted, word);
    }
    return access_is_port(word) ? NULL : find_start(set, kind, inside);
}

const char *access_set_find_within(const struct access_set *set,
                                   const char *rule)
{
    enum access_kind kind = access_kind(rule);
    const char *target = access_target(rule);
    const char *found = find_below(set, kind, target);

    if (found || (kind != ACCESS_READ && kind != ACCESS_EXEC)) {
        return found;
    }
    return find_below(set, kind == ACCESS_READ ? ACCESS_LIST : ACCESS_READ,
                      target);
}

static bool is_needless(const struct access_set *set, const char *rule)
{
    enum access_kind kind = access_kind(rule);
    const char *target = access_target(rule);

    return !access_is_port(rule) && *target != '@' &&
           (holds_above(set, kind, target) ||
            (kind == ACCESS_LIST && holds(set, ACCESS_READ, target)));
}

void access_set_reduce(struct access_set *set)
{
    word_list kept = {0};

    array_each(rule, &set->sorted) {
        if (!is_needless(set, *rule)) {
            words_push(&kept, *rule);
        }
    }
    words_done(&set->sorted);
    set->sorted = kept;
}
