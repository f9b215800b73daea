#include "lib/syscall/index.h"

#include <string.h>

struct record {
    const struct syscall *syscall;
    enum abi abi;
    uint32_t number;
    position_list positions;
};

static int compare_records(const void *first, const void *second)
{
    const struct record *a = first;
    const struct record *b = second;

    return ORDER((uintptr_t)a->syscall, (uintptr_t)b->syscall)
               ?: ORDER(a->abi, b->abi)
               ?: ORDER(a->number, b->number);
}

static void record_free(void *record)
{
    free(((struct record *)record)->positions.items);
    free(record);
}

static struct record record_of(const struct pattern *pattern)
{
    return (struct record){
        pattern->syscall, pattern->abi, pattern->number, {0}};
}

static position_list *positions_of(struct syscall_index *index,
                                   const struct pattern *pattern)
{
    const struct record probe = record_of(pattern);
    struct record *record =
        lookup_add(&index->lookup, &probe, sizeof probe, compare_records);

    return &record->positions;
}

/* Callers mostly edit their newest items, so the search starts at the end. */
static size_t find_slot(const position_list *positions, size_t position)
{
    size_t slot = positions->count - 1;

    while (positions->items[slot] != position) {
        slot--;
    }
    return slot;
}

void syscall_index_done(struct syscall_index *index)
{
    lookup_done(&index->lookup, record_free);
}

void syscall_index_add(struct syscall_index *index,
                       const struct pattern *pattern, size_t position)
{
    position_list *positions = positions_of(index, pattern);

    *array_push(positions) = position;
}

const position_list *syscall_index_find(const struct syscall_index *index,
                                        const struct pattern *pattern)
{
    static const position_list none;
    const struct record probe = record_of(pattern);
    const struct record *record =
        lookup_find(&index->lookup, &probe, compare_records);

    return record ? &record->positions : &none;
}

void syscall_index_remove(struct syscall_index *index,
                          const struct pattern *pattern, size_t position)
{
    position_list *positions = positions_of(index, pattern);
    size_t slot = find_slot(positions, position);

    memmove(&positions->items[slot], &positions->items[slot + 1],
            (--positions->count - slot) * sizeof *positions->items);
}

void syscall_index_move(struct syscall_index *index,
                        const struct pattern *pattern, size_t from, size_t to)
{
    position_list *positions = positions_of(index, pattern);

    positions->items[find_slot(positions, from)] = to;
}
