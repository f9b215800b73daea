/* Usage: trace_work MODE [ARGUMENT...]
 * Most modes end in getsid, which nothing else here calls, so that finding it
 * in a trace shows that the tracer followed. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static char **arguments;
static int (*next_step)(void);
static volatile int stage;

static int mark(void)
{
    return syscall(SYS_getsid, 0) < 0;
}

static int report_mark(void)
{
    puts(mark() ? strerrorname_np(errno) : "allowed");
    return fflush(stdout);
}

/* Usage: call NAME [COUNT] */
static int call(void)
{
    static const struct {
        const char *name;
        long number;
    } calls[] = {
        {"getsid", SYS_getsid},
        {"getcpu", SYS_getcpu},
        {"getitimer", SYS_getitimer},
        {"getpriority", SYS_getpriority},
        {"getresuid", SYS_getresuid},
        {"times", SYS_times},
        {"sched_yield", SYS_sched_yield},
        {"sched_getparam", SYS_sched_getparam},
    };
    long count = arguments[1] ? strtol(arguments[1], NULL, 10) : 1;

    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (strcmp(calls[i].name, arguments[0]) == 0) {
            while (count-- > 0) {
                syscall(calls[i].number, 0L, 0L, 0L);
            }
            return 0;
        }
    }
    errx(2, "unknown call %s", arguments[0]);
}

static int status_of(pid_t child)
{
    int status = 0;

    if (child < 0 || waitpid(child, &status, 0) < 0) {
        err(2, "no child");
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int execute(void)
{
    execvp(arguments[0], arguments);
    err(2, "%s", arguments[0]);
}

static void *take_step(void *unused)
{
    if (next_step() != 0) {
        _exit(1);
    }
    return unused;
}

static pthread_t start_thread(int (*step)(void))
{
    pthread_t thread;

    next_step = step;
    if (pthread_create(&thread, NULL, take_step, NULL) != 0) {
        errx(2, "no thread");
    }
    return thread;
}

static int in_child(pid_t child, int (*step)(void))
{
    if (child == 0) {
        _exit(step());
    }
    return status_of(child);
}

static int by_thread(void)
{
    return pthread_join(start_thread(mark), NULL);
}

static int by_fork(void)
{
    return in_child(fork(), mark);
}

static int by_vfork(void)
{
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
    pid_t child = vfork();

    if (child == 0) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Vfork) */
        _exit(mark());
    }
    return status_of(child);
}

static int by_spawn(void)
{
    pid_t child = -1;

    errno = posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ);
    return status_of(child);
}

static int by_untraced_clone(void)
{
    return in_child(
        (pid_t)syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0L, 0L, 0L, 0L),
        mark);
}

static int by_untraced_clone3(void)
{
    struct clone_args request = {.flags = CLONE_UNTRACED,
                                 .exit_signal = SIGCHLD};
    pid_t child = (pid_t)syscall(SYS_clone3, &request, sizeof request);

    /* Containers refuse clone3. */
    return child < 0 && errno == ENOSYS ? by_untraced_clone()
                                        : in_child(child, mark);
}

static int exec_from_thread(void)
{
    pthread_join(start_thread(execute), NULL);
    return 1;
}

static pthread_t leader;

static int outlive_leader(void)
{
    pthread_join(leader, NULL);
    return arguments[0] ? execute() : mark();
}

static int leader_first(void)
{
    leader = pthread_self();
    start_thread(outlive_leader);
    pthread_exit(NULL);
}

/* Prints the daemon's pid, and exits with 3. The daemon ends on SIGUSR1. */
static int leave_daemon(void)
{
    sigset_t awaited;

    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    pid_t child = fork();

    if (child != 0) {
        printf("%d\n", child);
        return 3;
    }
    setsid();
    closefrom(0);
    while (sigtimedwait(&awaited, NULL, &(struct timespec){.tv_sec = 60}) < 0) {
        if (errno != EINTR) {
            return 1;
        }
    }
    return mark();
}

static void filter_mark(unsigned action, int flags)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getsid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT_OF(code), code};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 ||
        (flags < 0 ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)
                   : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                             &program)) != 0) {
        err(2, "no filter");
    }
}

static void refuse_mark(int flags)
{
    filter_mark(SECCOMP_RET_ERRNO | EXDEV, flags);
}

static int filter_by_seccomp(void)
{
    refuse_mark(0);
    return report_mark();
}

static int filter_by_prctl(void)
{
    refuse_mark(-1);
    return report_mark();
}

static int filter_then_fork(void)
{
    refuse_mark(0);
    return in_child(fork(), report_mark);
}

static int filter_then_exec(void)
{
    refuse_mark(0);
    return execute();
}

static int filter_to_kill(void)
{
    prctl(PR_SET_DUMPABLE, 0L);
    filter_mark(SECCOMP_RET_KILL_PROCESS, 0);
    return report_mark();
}

static int filter_to_trace(void)
{
    filter_mark(SECCOMP_RET_TRACE, 0);
    return report_mark();
}

/* It makes no call while it waits, so the tracer has no stop to rely on. */
static int spin_then_report(void)
{
    stage = 1;
    while (stage != 2) {
    }
    return report_mark();
}

static int filter_all_threads(void)
{
    pthread_t thread = start_thread(spin_then_report);

    while (stage != 1) {
        sched_yield();
    }
    refuse_mark(SECCOMP_FILTER_FLAG_TSYNC);
    stage = 2;
    return pthread_join(thread, NULL);
}

static int look_up_user(void)
{
    return getpwuid(0) == NULL;
}

static int open_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM, 0) < 0;
}

static int connect_locally(void)
{
    struct sockaddr_un address = {AF_UNIX, "absent.socket"};
    int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);

    return connect(descriptor, (struct sockaddr *)&address, sizeof address) ==
           0;
}

static void fork_marks(void)
{
    for (int i = 0; i < 20; i++) {
        if (fork() == 0) {
            syscall(SYS_getsid, 0L);
            _exit(0);
        }
    }
    pause();
}

/* Kills a crowd of processes as they fork. The tracer is behind with them, so
 * nearly always some child's birth is never reported. */
static int leave_orphans(void)
{
    pid_t crowd[16];

    signal(SIGCHLD, SIG_IGN);
    for (int round = 0; round < 5; round++) {
        for (size_t i = 0; i < COUNT_OF(crowd); i++) {
            crowd[i] = fork();
            if (crowd[i] == 0) {
                fork_marks();
            }
        }
        for (size_t i = 0; i < COUNT_OF(crowd); i++) {
            if (crowd[i] > 0) {
                kill(crowd[i], SIGKILL);
            }
        }
    }
    return 0;
}

static int trace_self(void)
{
    return ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0;
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } modes[] = {
        {"call", call},
        {"report", report_mark},
        {"thread", by_thread},
        {"fork", by_fork},
        {"vfork", by_vfork},
        {"spawn", by_spawn},
        {"untraced-clone", by_untraced_clone},
        {"untraced-clone3", by_untraced_clone3},
        {"thread-exec", exec_from_thread},
        {"leader-first", leader_first},
        {"orphans", leave_orphans},
        {"daemon", leave_daemon},
        {"filter-seccomp", filter_by_seccomp},
        {"filter-prctl", filter_by_prctl},
        {"filter-fork", filter_then_fork},
        {"filter-exec", filter_then_exec},
        {"filter-kill", filter_to_kill},
        {"filter-trace", filter_to_trace},
        {"filter-tsync", filter_all_threads},
        {"user", look_up_user},
        {"socket", open_socket},
        {"connect", connect_locally},
        {"ptrace", trace_self},
    };

    for (size_t i = 0; count > 1 && i < COUNT_OF(modes); i++) {
        if (strcmp(words[1], modes[i].name) == 0) {
            arguments = words + 2;
            return modes[i].run();
        }
    }
    errx(2, "unknown mode");
}
