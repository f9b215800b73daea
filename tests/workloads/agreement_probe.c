/* Usage: agreement_probe PROBE...
 * A PROBE is calls joined by ";", and a call is SYSCALL[,ARGUMENT...]. An
 * argument is a number, "x" and the bytes to point to in hex, "self", "parent",
 * or "fd" for what the probe's first call returned. Prints a line for each
 * probe: the errno of the call that failed, or 0.
 * Linked statically, it opens no file and makes no probed call of its own. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ARGUMENTS = 6,
    BUFFER_SIZE = 4096,
    STATUS_MISUSE = 2,
};

struct syscall {
    const char *name;
    long number;
    int returns_fd;
};

/* clang-format off */
#define CALL(name) {#name, SYS_##name, 0}
#define OPENER(name) {#name, SYS_##name, 1}
static const struct syscall syscalls[] = {
    CALL(add_key), CALL(bind), CALL(bpf), CALL(clone), CALL(clone3),
    CALL(connect), CALL(execve), CALL(execveat), CALL(futex), CALL(getpgid),
    CALL(io_uring_register), CALL(io_uring_setup), CALL(ioctl), CALL(keyctl),
    CALL(kill), CALL(mkdirat), CALL(mmap), OPENER(openat),
    CALL(perf_event_open), OPENER(pidfd_open), CALL(pidfd_send_signal),
    CALL(process_vm_readv), CALL(request_key), CALL(rt_sigqueueinfo),
    CALL(sendfile), CALL(sendto), CALL(setns), CALL(setsockopt), OPENER(socket),
    CALL(splice), CALL(tgkill), CALL(tkill), CALL(truncate), CALL(umount2),
    CALL(unshare), CALL(waitid),
};
/* clang-format on */

static const struct syscall *find_syscall(const char *name)
{
    for (size_t i = 0; i < sizeof syscalls / sizeof *syscalls; i++) {
        if (strcmp(syscalls[i].name, name) == 0) {
            return &syscalls[i];
        }
    }
    fprintf(stderr, "agreement_probe: unknown syscall %s\n", name);
    exit(STATUS_MISUSE);
}

static long parse_argument(const char *word, long fd, char *buffer)
{
    if (strcmp(word, "self") == 0) {
        return getpid();
    }
    if (strcmp(word, "parent") == 0) {
        return getppid();
    }
    if (strcmp(word, "fd") == 0) {
        return fd;
    }
    if (*word++ != 'x') {
        return strtol(word - 1, NULL, 0);
    }
    for (size_t i = 0; i < BUFFER_SIZE - 1 && word[0] && word[1]; i++) {
        const char digits[] = {word[0], word[1], 0};

        buffer[i] = (char)strtol(digits, NULL, 16);
        word += 2;
    }
    return (long)buffer;
}

/* Returns 0 or an errno. */
static int make_call(char *text, long *fd)
{
    const struct syscall *call = find_syscall(strsep(&text, ","));
    char buffers[ARGUMENTS][BUFFER_SIZE] = {0};
    long args[ARGUMENTS] = {0};

    for (size_t i = 0; text && i < ARGUMENTS; i++) {
        args[i] = parse_argument(strsep(&text, ","), *fd, buffers[i]);
    }
    long result = syscall(call->number, args[0], args[1], args[2], args[3],
                          args[4], args[5]);
    if (result >= 0 && call->returns_fd) {
        *fd = result;
    }
    return result < 0 ? errno : 0;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *calls = argv[i];
        char line[16];
        long fd = -1;
        int code = 0;

        while (calls && !code) {
            code = make_call(strsep(&calls, ";"), &fd);
        }
        if (fd >= 0) {
            close((int)fd);
        }
        /* Unbuffered, since the next probe may be fatal. */
        int length = snprintf(line, sizeof line, "%d\n", code);
        if (write(STDOUT_FILENO, line, length) != length) {
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
