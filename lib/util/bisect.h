/* Binary search that also says where a missing item would go. */
#pragma once

#include <stddef.h>

/* Counts the items at the start of an ARRAY for which the condition holds. It
 * must hold for none after them. In the condition, item points to an item. */
#define array_bisect(item, array, condition)                       \
    ({                                                             \
        size_t bisect_low = 0;                                     \
        size_t bisect_high = (array)->count;                       \
        while (bisect_low < bisect_high) {                         \
            size_t bisect_middle = (bisect_low + bisect_high) / 2; \
            __typeof__ (&*(array)->items)(item) =                  \
                &(array)->items[bisect_middle];                    \
            if (condition) {                                       \
                bisect_low = bisect_middle + 1;                    \
            } else {                                               \
                bisect_high = bisect_middle;                       \
            }                                                      \
        }                                                          \
        bisect_low;                                                \
    })
