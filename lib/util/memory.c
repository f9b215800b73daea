#include "lib/util/memory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

void *memory_checked(void *allocation)
{
    if (allocation) {
        return allocation;
    }
    if (exhaustion_handler) {
        exhaustion_handler();
    }
    abort();
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_checked(calloc(count ? count : 1, size));
}

void *memory_extend(void *items, size_t count, size_t size)
{
    /* The room is always a power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0) {
        items =
            memory_checked(reallocarray(items, count ? 2 * count : 1, size));
    }
    memset((char *)items + count * size, 0, size);
    return items;
}

void descriptor_release(int *descriptor)
{
    int saved = errno;

    if (*descriptor >= 0) {
        (void)close(*descriptor);
        *descriptor = -1;
    }
    errno = saved;
}
