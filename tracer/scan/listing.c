#include "tracer/scan/listing.h"

enum {
    OBJECT_BYTES = 64
};

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;

    return ORDER(a->key, b->key) ?: ORDER(a->index, b->index);
}

/* Neighbours on the stack get neighbouring keys, even around offset zero. */
static uint64_t key_of(struct location location)
{
    return ((uint64_t)location.holder << 40) +
           (uint64_t)(int64_t)location.index;
}

static void index_step(struct listing *listing, size_t index)
{
    const struct step *step = &listing->body.steps.items[index];

    listing->notes[index].padding_start =
        index > 1 && step[-1].flow == FLOW_PADDING
            ? listing->notes[index - 1].padding_start
            : index;
    if ((step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH) &&
        (step->target || !step->reference)) {
        *array_push(&listing->jumps) = (struct entry){step->target, index};
    }
    if (step->exposed.holder == HOLDER_STACK ||
        step->exposed.holder == HOLDER_FRAME) {
        *array_push(&listing->exposures) =
            (struct entry){key_of(step->exposed), index};
    }
}

struct listing *listing_create(struct decoder *decoder,
                               const struct function *function)
{
    struct listing *listing = memory_zeroed(1, sizeof *listing);

    decoder_read(decoder, function->image, function->start,
                 image_function_end(function), &listing->body);
    listing->notes =
        memory_zeroed(listing->body.steps.count + 1, sizeof *listing->notes);
    for (size_t i = 0; i < listing->body.steps.count; i++) {
        index_step(listing, i);
    }
    for (size_t i = 0; i < function->callers.count; i++) {
        *array_push(&listing->callers) =
            (struct entry){function->callers.items[i].target, i};
    }
    array_sort(&listing->jumps, compare_entries);
    array_sort(&listing->callers, compare_entries);
    array_sort(&listing->exposures, compare_entries);
    return listing;
}

void listing_destroy(struct listing *listing)
{
    if (listing) {
        free(listing->body.steps.items);
        free(listing->notes);
        free(listing->jumps.items);
        free(listing->callers.items);
        free(listing->exposures.items);
        free(listing);
    }
}

size_t listing_step_at(const struct listing *listing, uint64_t address)
{
    size_t low = 0;
    size_t high = listing->body.steps.count;

    while (low + 1 < high) {
        size_t middle = (low + high) / 2;

        if (listing->body.steps.items[middle - 1].address < address) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/* How many entries have a key below this one, or with `too`, up to it. */
static size_t count_below(const entry_list *entries, uint64_t key, bool too)
{
    size_t low = 0;
    size_t high = entries->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        uint64_t found = entries->items[middle].key;

        if (found < key || (too && found == key)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static struct entry_range find_range(const entry_list *entries, uint64_t first,
                                     uint64_t last)
{
    size_t start = count_below(entries, first, false);
    size_t count = count_below(entries, last, true) - start;

    return (struct entry_range){count ? &entries->items[start] : NULL, count};
}

struct entry_range listing_jumps_to(const struct listing *listing,
                                    uint64_t target)
{
    return find_range(&listing->jumps, target, target);
}

struct entry_range listing_callers_of(const struct listing *listing,
                                      uint64_t target)
{
    return find_range(&listing->callers, target, target);
}

bool listing_exposes(const struct listing *listing, struct location location)
{
    uint64_t key = key_of(location);

    return key >= OBJECT_BYTES &&
           find_range(&listing->exposures, key - (OBJECT_BYTES - 1), key).count;
}
