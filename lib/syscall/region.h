/* Arithmetic on sets of calls, each held as a list of patterns. */
#pragma once

#include "lib/syscall/pattern.h"

enum {
    REGION_LIMIT = 16384
};

/* Each of these returns -E2BIG if the list would pass the limit. */

/* Adds patterns that say the same with masks alone, for arguments that have no
 * bit outside the width. */
int region_expand(const struct pattern *pattern, uint64_t width,
                  pattern_list *region);
/* Takes the pattern's calls out of a region that has masks alone. */
int region_subtract(pattern_list *region, const struct pattern *pattern,
                    uint64_t width);

bool region_overlaps(const pattern_list *region, const struct pattern *pattern);

/* These take regions that have masks alone. */
void region_intersect(const pattern_list *a, const pattern_list *b,
                      pattern_list *both);
/* Whether one of its patterns, alone, holds every call of this one. */
bool region_has_cover(const pattern_list *region,
                      const struct pattern *pattern);
/* Whether they do together. */
bool region_covers(const pattern_list *region, const struct pattern *pattern);
