#include "lib/profile/selector.h"

static const struct selector everywhere = {0};

bool selector_is_set(const struct selector *selector)
{
    return selector_compare(selector, &everywhere) != 0;
}

int selector_compare(const struct selector *a, const struct selector *b)
{
    return ORDER(a->caps_held, b->caps_held)
               ?: ORDER(a->caps_lacked, b->caps_lacked)
               ?: ORDER(a->machines_excluded, b->machines_excluded)
               ?: ORDER(a->kernel_from, b->kernel_from)
               ?: ORDER(a->kernel_before, b->kernel_before);
}

bool selector_intersect(const struct selector *a, const struct selector *b,
                        struct selector *ret_both)
{
    bool a_ends_first =
        !b->kernel_before ||
        (a->kernel_before && a->kernel_before < b->kernel_before);
    const struct selector both = {
        a->caps_held | b->caps_held, a->caps_lacked | b->caps_lacked,
        a->machines_excluded | b->machines_excluded,
        (a->kernel_from > b->kernel_from ? a : b)->kernel_from,
        (a_ends_first ? a : b)->kernel_before};

    *ret_both = both;
    return !(both.caps_held & both.caps_lacked) &&
           both.machines_excluded != UINT32_MAX &&
           (!both.kernel_before || both.kernel_from < both.kernel_before);
}

bool selector_overlaps(const struct selector *a, const struct selector *b)
{
    return selector_intersect(a, b, &(struct selector){0});
}

bool selector_covers(const struct selector *wide, const struct selector *narrow)
{
    struct selector both;

    selector_intersect(wide, narrow, &both);
    return selector_compare(&both, narrow) == 0;
}

/* Adds the part of the selector that fails a test, and keeps the part that
 * passes it. */
static void split(struct selector *selector, struct selector passes,
                  struct selector fails, selector_list *rest)
{
    if (selector_is_set(&passes) &&
        selector_intersect(selector, &fails, &fails)) {
        *array_push(rest) = fails;
    }
    selector_intersect(selector, &passes, selector);
}

void selector_subtract(const struct selector *selector,
                       const struct selector *hole, selector_list *rest)
{
    struct selector left = *selector;

    if (!selector_overlaps(selector, hole)) {
        *array_push(rest) = left;
        return;
    }
    for (uint64_t caps = hole->caps_held | hole->caps_lacked; caps;
         caps &= caps - 1) {
        uint64_t held = hole->caps_held & caps & -caps;
        uint64_t lacked = hole->caps_lacked & caps & -caps;

        split(
            &left, (struct selector){.caps_held = held, .caps_lacked = lacked},
            (struct selector){.caps_held = lacked, .caps_lacked = held}, rest);
    }
    split(
        &left, (struct selector){.machines_excluded = hole->machines_excluded},
        (struct selector){.machines_excluded = ~hole->machines_excluded}, rest);
    split(&left, (struct selector){.kernel_from = hole->kernel_from},
          (struct selector){.kernel_before = hole->kernel_from}, rest);
    split(&left, (struct selector){.kernel_before = hole->kernel_before},
          (struct selector){.kernel_from = hole->kernel_before}, rest);
}
