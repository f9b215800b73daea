/* Prints with writev, number 20 on x86-64. "stray" calls number 20 through int
 * 0x80, where it means getpid. The filter must check the architecture, and the
 * report must name the i386 getpid, not writev. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

int main(int argc, char **argv)
{
    struct iovec v = {"ok\n", 3};
    int r = 20;
    if (IS("stray")) {
        __asm__ volatile("int $0x80"
                         : "+a"(r)
                         :
                         : "r8", "r9", "r10", "r11", "memory");
        v = r < 0 ? (struct iovec){"refused\n", 8}
                  : (struct iovec){"STRAY DONE\n", 11};
    }
    if (writev(1, &v, 1) < 0) {
        return 1;
    }
    return r < 0 ? 3 : 0;
}
