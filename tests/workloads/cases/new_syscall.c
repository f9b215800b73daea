/* Seals a page with mseal (462), which older name tables lack. The profile must
 * keep it, or the generator must say that a format cannot; never an empty name.
 * "stray" makes another nameless call, listxattrat (465), which must be
 * stopped. Needs Linux 6.13. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    void *p = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (p == MAP_FAILED) {
        return 1;
    }
    if (syscall(462, p, 4096L, 0L)) {
        SAY("mseal failed");
        return errno == ENOSYS ? 77 : 1;
    }
    if (!IS("stray")) {
        SAY("ok");
        return 0;
    }
    if (syscall(465, (long)AT_FDCWD, ".", 0L, NULL, 0L) < 0) {
        SAY("refused");
        return 3;
    }
    SAY("STRAY DONE");
    return 0;
}
