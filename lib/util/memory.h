/* Allocation, growable arrays and scope-based clean-up. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(table) (sizeof(table) / sizeof((table)[0]))
#define PRINTF_LIKE(position) \
    __attribute__((format(printf, position, (position) + 1)))

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(memory_release)
#define AUTO_CLOSE CLEANUP(descriptor_release)
/* For an array whose items own nothing. */
#define AUTO_ARRAY CLEANUP(memory_release)

/* Hands over a value that a clean-up attribute would otherwise release. */
#define TAKE(variable, empty)                    \
    ({                                           \
        __typeof__(variable) taken = (variable); \
        (variable) = (empty);                    \
        taken;                                   \
    })

#define ARRAY(type)   \
    struct {          \
        type *items;  \
        size_t count; \
    }

/* Appends a zeroed item and points to it. Earlier pointers may go stale. */
#define array_push(array)                                                    \
    ({                                                                       \
        (array)->items = memory_extend((array)->items, (array)->count,       \
                                       sizeof(__typeof__(*(array)->items))); \
        &(array)->items[(array)->count++];                                   \
    })

#define array_each(item, array)                                \
    for (__typeof__ (&*(array)->items)(item) = (array)->items; \
         (item) && (item) < (array)->items + (array)->count; (item)++)

#define array_sort(array, compare)                                  \
    ((array)->count > 1 ? qsort((array)->items, (array)->count,     \
                                sizeof(*(array)->items), (compare)) \
                        : (void)0)

/* These never return NULL. When memory runs out they call the handler, which
 * must not return; without one, they abort. */
void memory_on_exhaustion(void (*handler)(void));
void *memory_checked(void *allocation) __attribute__((returns_nonnull));
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_extend(void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));

static inline void memory_release(void *pointer_variable)
{
    free(*(void **)pointer_variable);
}

void descriptor_release(int *descriptor);
