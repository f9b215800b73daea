/* Arithmetic on sets of calls, each held as a list of patterns. */
#pragma once

#include "core/syscall/pattern.h"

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
