#include "scan/listing.h"

#include "lib/util/bisect.h"

enum {
    OBJECT_BYTES = 64
};

static int compare_entries(const void *first, const void *second)
{
    const struct index_entry *a = first;
    const struct index_entry *b = second;

    return ORDER(a->key, b->key) ?: ORDER(a->index, b->index);
}

/* Neighbours on the stack get neighbouring keys, even around offset zero. */
static uint64_t key_of(struct location location)
{
    return ((uint64_t)location.kind << 40) + (uint64_t)(int64_t)location.index;
}

static void index_insn(struct listing *listing, size_t index)
{
    const struct insn *insn = &listing->insns.items[index];

    listing->notes[index].padding_start =
        index > 1 && insn[-1].flow == FLOW_PADDING
            ? listing->notes[index - 1].padding_start
            : index;
    if ((insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH) &&
        (insn->target || !insn->reference)) {
        *array_push(&listing->jumps) =
            (struct index_entry){insn->target, index};
    }
    if (insn->escaped.kind == LOCATION_STACK ||
        insn->escaped.kind == LOCATION_FRAME) {
        *array_push(&listing->escapes) =
            (struct index_entry){key_of(insn->escaped), index};
    }
}

struct listing *listing_create(struct decoder *decoder,
                               const struct function *function)
{
    struct listing *listing = memory_zeroed(1, sizeof *listing);

    decoder_read(decoder, function->image, function->start,
                 image_function_end(function), &listing->insns);
    listing->notes =
        memory_zeroed(listing->insns.count + 1, sizeof *listing->notes);
    for (size_t i = 0; i < listing->insns.count; i++) {
        index_insn(listing, i);
    }
    for (size_t i = 0; i < function->callers.count; i++) {
        *array_push(&listing->callers) =
            (struct index_entry){function->callers.items[i].target, i};
    }
    array_sort(&listing->jumps, compare_entries);
    array_sort(&listing->callers, compare_entries);
    array_sort(&listing->escapes, compare_entries);
    return listing;
}

void listing_destroy(struct listing *listing)
{
    if (listing) {
        free(listing->insns.items);
        free(listing->notes);
        free(listing->jumps.items);
        free(listing->callers.items);
        free(listing->escapes.items);
        free(listing);
    }
}

size_t listing_insn_at(const struct listing *listing, uint64_t address)
{
    size_t before =
        array_bisect(insn, &listing->insns, insn->address < address);

    return before && before == listing->insns.count ? before - 1 : before;
}

static index_list find_range(const index_list *entries, uint64_t first,
                             uint64_t last)
{
    size_t start = array_bisect(entry, entries, entry->key < first);
    size_t count = array_bisect(entry, entries, entry->key <= last) - start;

    return (index_list){count ? &entries->items[start] : NULL, count};
}

index_list listing_find(const index_list *entries, uint64_t key)
{
    return find_range(entries, key, key);
}

bool listing_escapes(const struct listing *listing, struct location location)
{
    uint64_t key = key_of(location);

    return key >= OBJECT_BYTES &&
           find_range(&listing->escapes, key - (OBJECT_BYTES - 1), key).count;
}
