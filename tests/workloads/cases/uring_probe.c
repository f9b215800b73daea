/* Reads a byte from its own pipe through io_uring, or with read if setup fails
 * ("plain" skips the ring). Ring operations are invisible to seccomp, so the
 * generator must warn. If it refuses the ring it must use an errno, not a kill,
 * and must allow the read fall-back, which a static build never makes in
 * training. */
#define _GNU_SOURCE
#include <linux/io_uring.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

static int by_ring(int ring, struct io_uring_params *p, int fd, char *c)
{
    int rw = PROT_READ | PROT_WRITE;
    char *q = mmap(NULL, 4096, rw, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *e =
        mmap(NULL, sizeof *e, rw, MAP_SHARED, ring, IORING_OFF_SQES);
    if (q == MAP_FAILED || e == MAP_FAILED) {
        return -1;
    }
    *e = (struct io_uring_sqe){.opcode = IORING_OP_READ,
                               .fd = fd,
                               .off = -1ULL,
                               .addr = (unsigned long)c,
                               .len = 1};
    *(unsigned *)(q + p->sq_off.array) = 0;
    __atomic_store_n((unsigned *)(q + p->sq_off.tail), 1, __ATOMIC_RELEASE);
    if (syscall(SYS_io_uring_enter, (long)ring, 1L, 1L,
                (long)IORING_ENTER_GETEVENTS, 0L, 0L) != 1) {
        return -1;
    }
    return ((struct io_uring_cqe *)(q + p->cq_off.cqes))->res;
}

int main(int argc, char **argv)
{
    struct io_uring_params p = {0};
    int fds[2];
    char c = 0;
    if (pipe(fds) || write(fds[1], "x", 1) != 1) {
        return 1;
    }
    int ring = IS("plain") ? -1 : syscall(SYS_io_uring_setup, 1L, &p);
    int n = ring < 0 ? read(fds[0], &c, 1) : by_ring(ring, &p, fds[0], &c);
    if (n != 1 || c != 'x') {
        return 1;
    }
    SAY("ok");
    return 0;
}
