#include "lib/syscall/region.h"

#include "lib/util/error.h"

static int add(pattern_list *region, const struct pattern *pattern)
{
    if (region->count >= REGION_LIMIT) {
        return -E2BIG;
    }
    *array_push(region) = *pattern;
    return 0;
}

static int expand_from(struct pattern pattern, size_t index, uint64_t width,
                       pattern_list *region)
{
    struct alternatives alternatives;

    if (index == SYSCALL_ARGUMENTS) {
        return add(region, &pattern);
    }
    condition_expand(&pattern.conditions[index], width, &alternatives);
    for (size_t i = 0; i < alternatives.count; i++) {
        pattern.conditions[index] = alternatives.items[i];
        TRY(expand_from(pattern, index + 1, width, region));
    }
    return 0;
}

int region_expand(const struct pattern *pattern, uint64_t width,
                  pattern_list *region)
{
    return expand_from(*pattern, 0, width, region);
}

/* Each bit that only the hole fixes splits off the half that differs in it. */
static int add_difference(struct pattern rest, const struct pattern *hole,
                          pattern_list *region)
{
    if (!pattern_overlaps(&rest, hole)) {
        return add(region, &rest);
    }
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        struct condition *kept = &rest.conditions[i];
        const struct condition *cut = &hole->conditions[i];

        for (uint64_t bit = 1ULL << 63; bit; bit >>= 1) {
            if (cut->mask & ~kept->mask & bit) {
                kept->mask |= bit;
                kept->value |= ~cut->value & bit;
                TRY(add(region, &rest));
                kept->value ^= bit;
            }
        }
    }
    return 0;
}

static int cut_hole(pattern_list *region, const struct pattern *hole)
{
    AUTO_ARRAY pattern_list before = TAKE(*region, (pattern_list){0});

    array_each(pattern, &before) {
        TRY(add_difference(*pattern, hole, region));
    }
    return 0;
}

int region_subtract(pattern_list *region, const struct pattern *pattern,
                    uint64_t width)
{
    AUTO_ARRAY pattern_list holes = {0};

    TRY(region_expand(pattern, width, &holes));
    array_each(hole, &holes) {
        TRY(cut_hole(region, hole));
    }
    return 0;
}

bool region_overlaps(const pattern_list *region, const struct pattern *pattern)
{
    array_each(piece, region) {
        if (pattern_overlaps(piece, pattern)) {
            return true;
        }
    }
    return false;
}

void region_intersect(const pattern_list *a, const pattern_list *b,
                      pattern_list *both)
{
    array_each(first, a) {
        array_each(second, b) {
            struct pattern piece = *first;

            for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
                piece.conditions[i].mask |= second->conditions[i].mask;
                piece.conditions[i].value |= second->conditions[i].value;
            }
            if (pattern_overlaps(first, second)) {
                *array_push(both) = piece;
            }
        }
    }
}

bool region_has_cover(const pattern_list *region, const struct pattern *pattern)
{
    array_each(piece, region) {
        if (pattern_covers(piece, pattern)) {
            return true;
        }
    }
    return false;
}

bool region_covers(const pattern_list *region, const struct pattern *pattern)
{
    if (region_has_cover(region, pattern)) {
        return true;
    }
    array_each(hole, region) {
        AUTO_ARRAY pattern_list rest = {0};

        if (!pattern_overlaps(hole, pattern)) {
            continue;
        }
        bool covered = add_difference(*pattern, hole, &rest) == 0;
        array_each(piece, &rest) {
            covered = covered && region_covers(region, piece);
        }
        return covered;
    }
    return false;
}
