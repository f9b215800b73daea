/* Grows a buffer and trims the heap. Training input is tiny; in "again" it is
 * large enough that the allocator uses mremap and madvise(MADV_DONTNEED). A
 * profile must survive a bigger input of the same job. */
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    int big = IS("again");
    char *volatile scratch = malloc(big ? 100000 : 16);
    char *volatile keep = malloc(16);
    char *buf = NULL;
    if (!scratch || !keep) {
        return 1;
    }
    for (size_t n = 64; n <= (big ? 8u << 20 : 256); n *= 2) {
        if (!(buf = realloc(buf, n))) {
            return 1;
        }
        ((volatile char *)buf)[n - 1] = 1;
    }
    free(buf);
    free(scratch);
    malloc_trim(0);
    SAY("ok");
    return 0;
}
