#include "lib/access/set.h"

#include "lib/access/ports.h"
#include "lib/util/bisect.h"
#include "lib/util/strbuf.h"

void access_set_done(struct access_set *set)
{
    array_each(rule, set) {
        access_done(rule);
    }
    free(set->items);
    *set = (struct access_set){0};
}

void access_set_push(struct access_set *set, const struct access_rule *rule)
{
    struct access_rule copy = access_copy(rule);

    *array_push(set) = copy;
}

void access_set_append(struct access_set *set, const struct access_set *more)
{
    array_each(rule, more) {
        access_set_push(set, rule);
    }
}

void access_set_sort(struct access_set *set)
{
    size_t kept = 0;

    array_sort(set, access_compare);
    array_each(rule, set) {
        if (kept && access_compare(rule, &set->items[kept - 1]) == 0) {
            access_done(rule);
        } else {
            set->items[kept++] = *rule;
        }
    }
    set->count = kept;
}

/* The first member that is not less than the probe, or NULL. */
static const struct access_rule *seek(const struct access_set *set,
                                      const struct access_rule *probe)
{
    size_t at = array_bisect(rule, set, access_compare(rule, probe) < 0);

    return at < set->count ? &set->items[at] : NULL;
}

bool access_set_has(const struct access_set *set,
                    const struct access_rule *rule)
{
    const struct access_rule *found = seek(set, rule);

    return found && access_compare(found, rule) == 0;
}

static const struct access_rule *find_prefix(const struct access_set *set,
                                             enum access_kind kind,
                                             enum access_base base,
                                             const char *prefix)
{
    const struct access_rule *found =
        seek(set, &(struct access_rule){
                      .kind = kind, .base = base, .path = (char *)prefix});

    return found && found->kind == kind && found->base == base &&
                   string_starts(found->path, prefix)
               ? found
               : NULL;
}

/* Whether a member of the same kind names a directory above the rule's path.
 * The root is above every variable. */
static bool has_above(const struct access_set *set,
                      const struct access_rule *rule)
{
    AUTO_ACCESS above = access_copy(rule);

    while (access_go_up(&above)) {
        if (access_set_has(set, &above)) {
            return true;
        }
    }
    above.base = BASE_ROOT;
    return rule->base < BASE_ROOT && access_set_has(set, &above);
}

static bool covers_as(const struct access_set *set,
                      const struct access_rule *rule, enum access_kind kind)
{
    const struct access_rule need = access_as(rule, kind);

    if (need.base == BASE_ABSTRACT) {
        return find_prefix(set, kind, BASE_ABSTRACT, "");
    }
    return access_set_has(set, &need) ||
           (need.protocol ? ports_covered(set, &need) : has_above(set, &need));
}

bool access_set_covers(const struct access_set *set,
                       const struct access_rule *need)
{
    return covers_as(set, need, need->kind) ||
           (need->kind == ACCESS_LIST && covers_as(set, need, ACCESS_READ)) ||
           (need->kind == ACCESS_READ && covers_as(set, need, ACCESS_EXEC));
}

bool access_set_denies(const struct access_set *set,
                       const struct access_rule *rule)
{
    return covers_as(set, rule, rule->kind) ||
           ((rule->kind == ACCESS_LIST || rule->kind == ACCESS_EXEC) &&
            covers_as(set, rule, ACCESS_READ));
}

static const struct access_rule *find_within_as(const struct access_set *set,
                                                const struct access_rule *rule,
                                                enum access_kind kind)
{
    const struct access_rule wide = access_as(rule, kind);
    AUTO_FREE char *inside = string_format("%s/", wide.path);

    if (access_set_has(set, &wide)) {
        return seek(set, &wide);
    }
    const struct access_rule *found = find_prefix(
        set, kind, wide.base, wide.base == BASE_ABSTRACT ? "" : inside);
    for (enum access_base base = 0;
         wide.base == BASE_ROOT && !*wide.path && base < BASE_ROOT; base++) {
        found = found ?: find_prefix(set, kind, base, "");
    }
    return found;
}

const struct access_rule *access_set_find_within(const struct access_set *set,
                                                 const struct access_rule *rule)
{
    if (rule->protocol) {
        array_each(member, set) {
            if (ports_overlap(member, rule)) {
                return member;
            }
        }
        return NULL;
    }
    const struct access_rule *found = find_within_as(set, rule, rule->kind);
    if (found || (rule->kind != ACCESS_READ && rule->kind != ACCESS_EXEC)) {
        return found;
    }
    return find_within_as(
        set, rule, rule->kind == ACCESS_READ ? ACCESS_LIST : ACCESS_READ);
}

void access_set_drop(struct access_set *set, const char *glob)
{
    size_t kept = 0;

    array_each(rule, set) {
        if (access_matches(rule, glob)) {
            access_done(rule);
        } else {
            set->items[kept++] = *rule;
        }
    }
    set->count = kept;
}

struct access_set access_set_expand(const struct access_set *set,
                                    const struct base_dirs *dirs)
{
    struct access_set expanded = {0};

    array_each(rule, set) {
        *array_push(&expanded) = access_expand(rule, dirs);
    }
    access_set_sort(&expanded);
    return expanded;
}

void access_set_reduce(struct access_set *set)
{
    AUTO_ACCESS_SET all = TAKE(*set, (struct access_set){0});

    access_set_sort(&all);
    array_each(rule, &all) {
        if (rule->protocol) {
            ports_join(set, rule);
        } else if (!has_above(&all, rule) &&
                   !(rule->kind == ACCESS_LIST &&
                     covers_as(&all, rule, ACCESS_READ))) {
            access_set_push(set, rule);
        }
    }
}
