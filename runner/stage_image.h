/* The filters that a running process may be made to load, and the calls that
 * make it do so.
 *
 * A server that changes its user closes its memory to its supervisor. So they
 * are written into each program as it starts, and its children inherit them. */
#pragma once

#include "lib/plan/plan.h"

#include <sys/types.h>

enum stage_filter {
    STAGE_FILTER_SERVING,
    STAGE_FILTER_TRAP, /* stops at each listen and wait, in place of steps */
    STAGE_FILTER_COUNT,
};

struct stage_image {
    /* The first filter admits the two calls below only with this. It is in no
     * memory of the tool's, and the serving filter does not know it. */
    uint64_t key[2];
    struct filter first; /* the plan's, with the key */
    struct filter filters[STAGE_FILTER_COUNT];
};

#define AUTO_STAGE_IMAGE CLEANUP(stage_image_done) struct stage_image

/* For a compiled plan that has a serving stage. */
int stage_image_prepare(struct stage_image *image, const struct plan *plan,
                        struct error *error);
void stage_image_done(struct stage_image *image);

/* The call that makes room for the image, and whose result is its address. */
struct call stage_image_map(const struct stage_image *image);
int stage_image_write(const struct stage_image *image, pid_t task,
                      uint64_t address);
/* The call that loads one filter, on every thread. */
struct call stage_image_load(const struct stage_image *image, uint64_t address,
                             enum stage_filter which);
