#include "process/scopes.h"

struct extent {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Die function;
};

struct indexed_unit {
    uintptr_t key;
    bool filled;
    ARRAY(struct extent) extents;
};

static int compare_units(const void *a, const void *b)
{
    return ORDER(((const struct indexed_unit *)a)->key,
                 ((const struct indexed_unit *)b)->key);
}

static void fill_index(struct indexed_unit *index, Dwarf_Die *unit)
{
    struct extent extent = {0};
    Dwarf_Die *child = &extent.function;

    for (int status = dwarf_child(unit, child); status == 0;
         status = dwarf_siblingof(child, child)) {
        Dwarf_Addr base = 0;

        for (ptrdiff_t at = 0;
             (at = dwarf_ranges(child, at, &base, &extent.start, &extent.end)) >
             0;) {
            *array_push(&index->extents) = extent;
        }
    }
}

static void descend(Dwarf_Die scope, Dwarf_Addr address, scope_list *scopes)
{
    for (int status = 0; status == 0;) {
        if (dwarf_haspc(&scope, address) > 0) {
            *array_push(scopes) = scope;
            status = dwarf_child(&scope, &scope);
        } else {
            status = dwarf_siblingof(&scope, &scope);
        }
    }
}

void scopes_find(struct lookup *units, Dwarf_Die *unit, Dwarf_Addr address,
                 scope_list *scopes)
{
    struct indexed_unit *index =
        lookup_add(units, &(struct indexed_unit){.key = (uintptr_t)unit->addr},
                   sizeof *index, compare_units);

    if (!TAKE(index->filled, true)) {
        fill_index(index, unit);
    }
    array_each(extent, &index->extents) {
        if (address >= extent->start && address < extent->end) {
            descend(extent->function, address, scopes);
            return;
        }
    }
}
