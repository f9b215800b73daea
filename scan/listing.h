/* A function's instructions, indexed so that a backward walk need not search
 * them. */
#pragma once

#include "scan/decode.h"

/* Maps an address or a stack slot to an instruction, or to one of the
 * function's callers. */
struct index_entry {
    uint64_t key;
    size_t index;
};

typedef ARRAY(struct index_entry) index_list;

struct insn_note {
    size_t padding_start; /* first of the no-ops before it, or itself */
    size_t slot_queries;  /* how many stack slots were queried here */
};

struct listing {
    insn_list insns;
    struct insn_note *notes; /* one for each instruction */
    index_list jumps;        /* by target, which is zero for an indirect jump */
    index_list callers;      /* by target */
    index_list escapes;      /* by stack slot */
};

/* The function's callers must all be known. */
struct listing *listing_create(struct decoder *decoder,
                               const struct function *function);
void listing_destroy(struct listing *listing);

/* The first instruction at or after the address, or else the last. */
size_t listing_insn_at(const struct listing *listing, uint64_t address);
/* The entries that have this key, as a view into the list. */
index_list listing_find(const index_list *entries, uint64_t key);
/* Whether a callee may write to this stack slot, because the function takes its
 * address or one a little below it. */
bool listing_escapes(const struct listing *listing, struct location location);
