/* A function's steps, indexed so that walking back never reads them all. */
#pragma once

#include "tracer/scan/decode.h"

/* The index is that of a step, or of one of the function's callers. */
struct entry {
    uint64_t key;
    size_t index;
};

typedef ARRAY(struct entry) entry_list;

struct entry_range {
    const struct entry *items;
    size_t count;
};

struct step_note {
    size_t padding_start; /* of the padding just before it, or its own index */
    size_t slots_sought;  /* how many places on the stack were asked about */
};

struct listing {
    struct body body;
    struct step_note *notes; /* one for each step */
    entry_list jumps;
    entry_list callers;
    entry_list exposures;
};

/* The function's callers must all be known. */
struct listing *listing_create(struct decoder *decoder,
                               const struct function *function);
void listing_destroy(struct listing *listing);

/* The first step at or after the address, or else the last. */
size_t listing_step_at(const struct listing *listing, uint64_t address);
/* With no target, it gives the jumps that go through a table. */
struct entry_range listing_jumps_to(const struct listing *listing,
                                    uint64_t target);
struct entry_range listing_callers_of(const struct listing *listing,
                                      uint64_t target);
/* Whether other code may write to the location, as part of a small object. */
bool listing_exposes(const struct listing *listing, struct location location);
