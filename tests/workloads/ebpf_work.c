/* Usage: ebpf_work distinct COUNT | kill-thread | debug
 *        ebpf_work openat2 | clone3 warm | cold
 *        ebpf_work hold cold
 *        ebpf_work loaded prog_id | map_id ID */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/openat2.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static char **arguments;

static int make_distinct_calls(void)
{
    long count = strtol(arguments[0], NULL, 10);

    for (long request = 0; request < count; request++) {
        syscall(SYS_ioctl, -1L, request, 0L);
    }
    return 0;
}

/* A cold copy is mapped but never touched, so the call itself pages it in. */
static const void *place(const void *data, size_t size)
{
    if (strcmp(arguments[0], "cold") != 0) {
        return data;
    }
    int file = memfd_create("cold", 0);
    if (write(file, data, size) != (ssize_t)size) {
        err(2, "no file");
    }
    return mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
}

static int call_openat2(void)
{
    struct open_how how = {.flags = O_WRONLY | O_CREAT, .mode = 0600};

    return syscall(SYS_openat2, AT_FDCWD, "made", place(&how, sizeof how),
                   sizeof how) < 0;
}

static int call_clone3(void)
{
    struct clone_args request = {.flags = CLONE_NEWUTS, .exit_signal = SIGCHLD};
    long child =
        syscall(SYS_clone3, place(&request, sizeof request), sizeof request);

    if (child == 0) {
        _exit(0);
    }
    wait(NULL);
    return 0;
}

static void *open_pipe(void *how)
{
    syscall(SYS_openat2, AT_FDCWD, "pipe", how, sizeof(struct open_how));
    return NULL;
}

/* After a byte of input, one thread blocks in openat2. The other opens a socket
 * and makes no further call, but says so through the file "flag". */
static int hold_calls(void)
{
    const struct open_how how = {.flags = O_RDONLY};
    volatile char *flag =
        mmap(NULL, 1, PROT_WRITE, MAP_SHARED, open("flag", O_RDWR), 0);
    pthread_t thread;
    char byte = 0;

    alarm(60);
    if (flag == MAP_FAILED || read(STDIN_FILENO, &byte, 1) != 1 ||
        pthread_create(&thread, NULL, open_pipe,
                       (void *)place(&how, sizeof how))) {
        return 1;
    }
    socket(AF_UNIX, SOCK_STREAM, 0);
    for (;;) {
        *flag = 'y';
    }
}

static void *mark(void *unused)
{
    syscall(SYS_getsid, 0L);
    return unused;
}

static int kill_one_thread(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getsid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof code / sizeof *code, code};
    pthread_t thread;

    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) ||
           pthread_create(&thread, NULL, mark, NULL) ||
           pthread_join(thread, NULL);
}

static int debug_child(void)
{
    pid_t child = fork();
    int status = 0;

    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0 || raise(SIGSTOP)) {
            _exit(1);
        }
        mark(NULL);
        _exit(0);
    }
    return waitpid(child, &status, 0) != child || !WIFSTOPPED(status) ||
           ptrace(PTRACE_CONT, child, NULL, NULL) < 0 ||
           waitpid(child, &status, 0) != child || status != 0;
}

/* Exits with 1 if the kernel has no such object. */
static int find_loaded(void)
{
    union bpf_attr request;
    int command = strcmp(arguments[0], "map_id") == 0 ? BPF_MAP_GET_FD_BY_ID
                                                      : BPF_PROG_GET_FD_BY_ID;

    memset(&request, 0, sizeof request);
    request.start_id = (unsigned)strtoul(arguments[1], NULL, 10);
    if (syscall(SYS_bpf, command, &request, sizeof request) >= 0) {
        return 0;
    }
    return errno == ENOENT ? 1 : 2;
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        int arguments;
        int (*run)(void);
    } modes[] = {
        {"distinct", 1, make_distinct_calls}, {"openat2", 1, call_openat2},
        {"clone3", 1, call_clone3},           {"hold", 1, hold_calls},
        {"kill-thread", 0, kill_one_thread},  {"debug", 0, debug_child},
        {"loaded", 2, find_loaded},
    };

    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        if (count == modes[i].arguments + 2 &&
            strcmp(words[1], modes[i].name) == 0) {
            arguments = words + 2;
            return modes[i].run();
        }
    }
    errx(2, "unknown mode");
}
