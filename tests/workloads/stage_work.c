/* A server's life, as a list of steps. "thread ... end" and "fork ... end" give
 * steps to a new task, and "exec" starts again with the steps that are left. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIRST_MARK = 0x7e000000,
    THREAD_LIMIT = 64,
};

/* From snug gen --format c, where that is linked in. */
int snug_install_filter(unsigned flags) __attribute__((weak));
int snug_install_serving_filter(void) __attribute__((weak));

static sem_t gates[2];
static pthread_t threads[THREAD_LIMIT];
static int thread_count;

static void require(int holds)
{
    if (!holds) {
        exit(3);
    }
}

static void do_listen(int unused)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, unused);

    require(bind(fd, (const void *)&address, sizeof address) == 0 &&
            listen(fd, 1) == 0);
}

static void do_socket(int protocol)
{
    require(socket(AF_INET, SOCK_STREAM, protocol) >= 0);
}

static void do_connect(int unused)
{
    require(syscall(SYS_connect, -1L, (long)unused, 0L) < 0);
}

/* Its result shows whether its arguments came through the switch. */
static void do_wait(int kind)
{
    struct pollfd closed = {.fd = 999};
    struct timespec none = {0};
    struct epoll_event event;

    if (kind == 1) {
        require(pselect(0, NULL, NULL, NULL, &none, NULL) == 0);
    } else if (kind == 2) {
        require(epoll_wait(epoll_create1(0), &event, 1, 0) == 0);
    } else if (kind == 3) {
        require(accept4(999, NULL, NULL, 0) < 0 && errno == EBADF);
    } else {
        require(poll(&closed, 1, 0) == 1 && closed.revents == POLLNVAL);
    }
}

/* Each number is a capability of its own. */
static void do_mark(int number)
{
    ioctl(-1, FIRST_MARK + (unsigned long)number);
    if (errno != EBADF) {
        dprintf(STDOUT_FILENO, "mark %d: %s\n", number, strerrorname_np(errno));
    }
}

static void do_repeat(int times)
{
    while (times-- > 0) {
        syscall(SYS_getppid);
    }
}

static void do_spin(int kind)
{
    for (;;) {
        do_wait(kind);
    }
}

static void do_nice(int value)
{
    require(setpriority(PRIO_PROCESS, (id_t)gettid(), value) == 0);
}

static void do_count_filters(int unused)
{
    char status[4096] = "";
    const int fd = open("/proc/thread-self/status", O_RDONLY, unused);

    require(read(fd, status, sizeof status - 1) > 0);
    dprintf(STDOUT_FILENO, "%ld\n",
            strtol(strchr(strstr(status, "Seccomp_filters"), '\t'), NULL, 10));
    close(fd);
}

/* 0 allows everything. The others refuse seccomp, kill for it, or fake it. */
static void do_own_filter(int kind)
{
    const unsigned actions[] = {SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO | EPERM,
                                SECCOMP_RET_KILL_PROCESS,
                                SECCOMP_RET_KILL_THREAD, SECCOMP_RET_ERRNO};
    struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_seccomp, 0, 1),
                                 BPF_STMT(BPF_RET, actions[kind]),
                                 BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    const struct sock_fprog program = {4, code};

    require(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void do_close_memory(int value)
{
    require(prctl(PR_SET_DUMPABLE, (long)value) == 0);
}

static void do_untraced_fork(int unused)
{
    const long child =
        syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, (long)unused, 0L, 0L, 0L);

    if (child == 0) {
        _exit(0);
    }
    puts(child < 0 ? "refused" : "forked");
}

static void ignore(int number)
{
    (void)number;
}

static void do_signal(int number)
{
    signal(number, ignore);
    require(raise(number) == 0);
}

static void do_post(int gate)
{
    sem_post(&gates[gate]);
}

static void do_pass(int gate)
{
    while (sem_wait(&gates[gate]) < 0) {
    }
}

static void do_join(int left)
{
    while (thread_count > left) {
        pthread_join(threads[--thread_count], NULL);
    }
}

static void do_reap(int options)
{
    for (int status; waitpid(-1, &status, options) > 0;) {
        require(status == 0);
    }
}

static void do_sleep(int ms)
{
    usleep((useconds_t)ms * 1000);
}

static void do_first_filter(int flags)
{
    require(snug_install_filter((unsigned)flags) == 0);
}

static void do_second_filter(int expected)
{
    require(snug_install_serving_filter() == -expected);
}

static const struct {
    const char *name;
    void (*run)(int);
} steps[] = {
    {"listen", do_listen},
    {"socket", do_socket},
    {"connect", do_connect},
    {"wait", do_wait},
    {"mark", do_mark},
    {"repeat", do_repeat},
    {"spin", do_spin},
    {"nice", do_nice},
    {"filters", do_count_filters},
    {"own", do_own_filter},
    {"close", do_close_memory},
    {"untraced", do_untraced_fork},
    {"signal", do_signal},
    {"post", do_post},
    {"pass", do_pass},
    {"join", do_join},
    {"reap", do_reap},
    {"sleep", do_sleep},
    {"first", do_first_filter},
    {"second", do_second_filter},
    {"exit", exit},
};

/* A step is NAME or NAME:NUMBER. */
static void run_step(const char *word)
{
    const size_t length = strcspn(word, ":");

    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        if (!strncmp(steps[i].name, word, length) && !steps[i].name[length]) {
            steps[i].run(word[length] ? (int)strtol(word + length + 1, NULL, 10)
                                      : 0);
            return;
        }
    }
    exit(2);
}

static char **find_end(char **word)
{
    for (int depth = 1; depth > 0;) {
        word++;
        depth += !strcmp(*word, "thread") + !strcmp(*word, "fork") -
                 !strcmp(*word, "end");
    }
    return word;
}

static void *run_steps(void *first)
{
    for (char **word = first; *word && strcmp(*word, "end") != 0; word++) {
        if (!strcmp(*word, "thread")) {
            require(!pthread_create(&threads[thread_count++], NULL, run_steps,
                                    word + 1));
            word = find_end(word);
        } else if (!strcmp(*word, "fork")) {
            if (fork() == 0) {
                run_steps(word + 1);
                _exit(0);
            }
            word = find_end(word);
        } else if (!strcmp(*word, "exec")) {
            require(execv("/proc/self/exe", word) == 0);
        } else {
            run_step(*word);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    require(argc > 0);
    sem_init(&gates[0], 0, 0);
    sem_init(&gates[1], 0, 0);
    run_steps(argv + 1);
    return 0;
}
