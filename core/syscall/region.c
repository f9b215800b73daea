#include "core/syscall/region.h"

#include "core/base/error.h"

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
