/* A set of records, each found by its key in logarithmic time. */
#pragma once

#include "lib/util/memory.h"

struct lookup {
    void *tree;
};

typedef int lookup_compare_fn(const void *a, const void *b);

/* Returns the record that equals the probe, or NULL. */
void *lookup_find(const struct lookup *lookup, const void *probe,
                  lookup_compare_fn *compare);
/* The same, but stores a copy of the probe if there is none. A record stays
 * where it is until the end. */
void *lookup_add(struct lookup *lookup, const void *probe, size_t size,
                 lookup_compare_fn *compare);
typedef void lookup_visit_fn(const void *record, void *context);
/* Visits the records in order. */
void lookup_visit(const struct lookup *lookup, lookup_visit_fn *visit,
                  void *context);
/* Passes each record to the function, which must free it. */
void lookup_done(struct lookup *lookup, void (*release)(void *record));
