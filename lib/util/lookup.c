#include "lib/util/lookup.h"

#include <search.h>
#include <string.h>

void *lookup_find(const struct lookup *lookup, const void *probe,
                  lookup_compare_fn *compare)
{
    void *const *found = tfind(probe, &lookup->tree, compare);

    return found ? *found : NULL;
}

void *lookup_add(struct lookup *lookup, const void *probe, size_t size,
                 lookup_compare_fn *compare)
{
    void *record = lookup_find(lookup, probe, compare);

    if (!record) {
        record = memcpy(memory_zeroed(1, size), probe, size);
        memory_checked(tsearch(record, &lookup->tree, compare));
    }
    return record;
}

struct visitor {
    lookup_visit_fn *visit;
    void *context;
};

static void visit_node(const void *node, VISIT turn, void *closure)
{
    const struct visitor *visitor = closure;

    if (turn == postorder || turn == leaf) {
        visitor->visit(*(const void *const *)node, visitor->context);
    }
}

void lookup_visit(const struct lookup *lookup, lookup_visit_fn *visit,
                  void *context)
{
    twalk_r(lookup->tree, visit_node, &(struct visitor){visit, context});
}

void lookup_done(struct lookup *lookup, void (*release)(void *record))
{
    tdestroy(TAKE(lookup->tree, NULL), release);
}
