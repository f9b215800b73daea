/* Reads its own file with stdio. Built dynamic, static non-PIE and with musl,
 * it makes different syscalls for one job. Each build must be traced and
 * confined with no help from a dynamic loader, and "stray" (munlockall) must be
 * stopped in each. */
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    struct stat st;
    FILE *f = fopen("/proc/self/exe", "r");
    if (!f || stat("/proc/self/exe", &st) || fgetc(f) != 0x7f || fclose(f)) {
        return 1;
    }
    if (!IS("stray")) {
        return puts("ok") < 0;
    }
    if (munlockall()) {
        puts("refused");
        return 3;
    }
    return puts("STRAY DONE") < 0;
}
