/* Stands in for a libc upgrade, on a scratch file in the working directory.
 * Training makes four old calls; "again" tries the newer
 * twin of each first and falls back only on ENOSYS. The profile must allow each
 * twin or answer ENOSYS: EPERM or a kill breaks the job. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#define SAY(s) ((void)!write(1, s "\n", sizeof s))
#define IS(m) (argc > 1 && !strcmp(argv[1], m))

#define EITHER(new, old) \
    ((modern && ((r = (new)) >= 0 || errno != ENOSYS)) ? r : (old))

int main(int argc, char **argv)
{
    const char *path = "newer_libc.tmp";
    int modern = IS("again"), bad = 0;
    long r, at = AT_FDCWD, fd = open(path, O_WRONLY | O_CREAT, 0600);
    struct statx sx;
    struct stat st;
    if (fd < 0) {
        return 1;
    }
    bad |= EITHER(syscall(SYS_faccessat2, at, path, (long)R_OK, 0L),
                  syscall(SYS_faccessat, at, path, (long)R_OK)) < 0;
    bad |=
        EITHER(syscall(SYS_statx, at, path, 0L, (long)STATX_BASIC_STATS, &sx),
               syscall(SYS_newfstatat, at, path, &st, 0L)) < 0;
    bad |= EITHER(syscall(452 /* fchmodat2 */, at, path, 0600L, 0L),
                  syscall(SYS_fchmodat, at, path, 0600L)) < 0;
    bad |= EITHER(syscall(SYS_close_range, fd, fd, 0L),
                  syscall(SYS_close, fd)) < 0;
    if (unlink(path) || bad) {
        return 1;
    }
    SAY("ok");
    return 0;
}
