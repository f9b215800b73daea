/* Makes a page read-write. "stray" makes it read-write-execute by mprotect,
 * "straymap" by mmap; nothing runs from it. The loader maps both R+W and R+X,
 * so a rule built from the union of the seen bits lets "straymap" through. Both
 * must be stopped. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    int rw = PROT_READ | PROT_WRITE, rwx = rw | PROT_EXEC;
    void *p = mmap(NULL, 4096, IS("straymap") ? rwx : PROT_READ,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (p == MAP_FAILED || mprotect(p, 4096, IS("stray") ? rwx : rw)) {
        SAY("refused");
        return 3;
    }
    if (IS("stray") || IS("straymap")) {
        SAY("STRAY DONE");
    } else {
        SAY("ok");
    }
    return 0;
}
