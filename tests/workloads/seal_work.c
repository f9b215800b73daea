/* Usage: seal_work STEP...   Takes the steps in turn.
 * A mark is an ioctl on no descriptor. Each number is a pattern of its own, so
 * a trace shows which marks the tracer saw. */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum {
    FIRST_MARK = 0x7e000000,
    REPEATS = 6000,
    STORM_THREADS = 2,
};

static char **next_word;

static void need(bool holds, const char *what)
{
    if (!holds) {
        err(1, "%s", what);
    }
}

static long take_number(void)
{
    return strtol(*next_word++, NULL, 0);
}

static void make_mark(long number)
{
    syscall(SYS_ioctl, -1, FIRST_MARK + number, 0);
}

static void mark(void)
{
    make_mark(take_number());
}

/* Returns whether the call left every other register as it was. */
static bool call_keeps_registers(long parent)
{
#ifdef __x86_64__
    register long a __asm__("rdi") = -512, b __asm__("rsi") = 2;
    register long c __asm__("rdx") = 3, d __asm__("r10") = 4;
    register long e __asm__("r8") = 5, f __asm__("r9") = 6;
    long result = SYS_getppid;

    __asm__ volatile("syscall"
                     : "+a"(result), "+r"(a), "+r"(b), "+r"(c), "+r"(d),
                       "+r"(e), "+r"(f)
                     :
                     : "rcx", "r11");
    return result == parent && a == -512 && b == 2 && c == 3 && d == 4 &&
           e == 5 && f == 6;
#else
    /* The first argument looks like a request to restart a call. */
    register long result __asm__("x0") = -512, a __asm__("x7") = 7;
    register long b __asm__("x1") = 2, c __asm__("x2") = 3;
    register long d __asm__("x3") = 4, e __asm__("x4") = 5;
    register long f __asm__("x5") = 6, number __asm__("x8") = SYS_getppid;

    __asm__ volatile("svc 0"
                     : "+r"(result), "+r"(a), "+r"(b), "+r"(c), "+r"(d),
                       "+r"(e), "+r"(f), "+r"(number));
    return result == parent && a == 7 && b == 2 && c == 3 && d == 4 && e == 5 &&
           f == 6 && number == SYS_getppid;
#endif
}

static void repeat_for(int count)
{
    const long parent = getppid();

    for (int i = 0; i < count; i++) {
        need(call_keeps_registers(parent), "the registers changed");
    }
}

static void repeat(void)
{
    repeat_for(REPEATS);
}

static void repeat_briefly(void)
{
    repeat_for(REPEATS / 30);
}

static void repeat_slowly(void)
{
    for (long left = take_number(); left > 0; left--) {
        usleep(15000);
    }
}

/* 64 is getppid on i386, where the number of mmap means link. */
static void repeat_as_i386(void)
{
#ifdef __x86_64__
    const long parent = getppid();

    for (int i = 0; i < REPEATS; i++) {
        long result = 64;

        __asm__ volatile("int $0x80" : "+a"(result)::"r8", "r9", "r10", "r11");
        need(result == parent, "getppid");
    }
#endif
}

static void use_vsyscall(void)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    ((long (*)(void *))0xffffffffff600400)(NULL);
}

static void print_field(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[4096];

    need(status, "fopen");
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, field, strlen(field)) == 0) {
            fputs(strchr(line, '\t') + 1, stdout);
        }
    }
    fclose(status);
    fflush(stdout);
}

static void print_status(void)
{
    print_field(*next_word++);
}

static void block_signal(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static void load_filter(unsigned flags, uint32_t number, uint32_t action)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1),
        BPF_STMT(BPF_RET, action),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };

    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    need(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                 &(struct sock_fprog){COUNT_OF(code), code}) == 0,
         "seccomp");
}

static void forbid_filters(void)
{
    load_filter(0, SYS_seccomp, SECCOMP_RET_KILL_PROCESS);
}

static void refuse_marks(void)
{
    load_filter(SECCOMP_FILTER_FLAG_TSYNC, SYS_ioctl, SECCOMP_RET_ERRNO | 1);
}

static void hide_memory(void)
{
    need(prctl(PR_SET_DUMPABLE, 0) == 0, "prctl");
}

static void forbid_mappings(void)
{
    need(setrlimit(RLIMIT_AS, &(struct rlimit){0, RLIM_INFINITY}) == 0,
         "setrlimit");
}

/* Makes its seal fail, since children that inherited one would have no race to
 * run. */
static void stay_unsealed(void)
{
    struct rlimit room;

    getrlimit(RLIMIT_AS, &room);
    forbid_mappings();
    repeat_for(100);
    setrlimit(RLIMIT_AS, &room);
}

static void get_limit(void)
{
    prlimit((pid_t)take_number(), RLIMIT_CORE, NULL, &(struct rlimit){0});
}

static void make_directory(void)
{
    mkdirat(-100, *next_word++, 0700);
}

static void load_library(void)
{
    need(dlopen(*next_word++, RTLD_NOW), "dlopen");
}

/* With a call in between, this is not what libc's probe looks like. */
static void connect_to_nscd(void)
{
    const struct sockaddr_un nscd = {AF_UNIX, "/var/run/nscd/socket"};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    if (take_number()) {
        getppid();
    }
    /* The address is cut short, so that it reaches nobody. */
    (void)!connect(fd, (const struct sockaddr *)&nscd, 1);
    close(fd);
}

static void await_children(void)
{
    int status = 0;

    while (wait(&status) > 0 || errno == EINTR) {
        need(status == 0, "a child failed");
    }
}

static void continue_in_child(void)
{
    if (fork()) {
        await_children();
        _exit(0);
    }
}

static void execute(void)
{
    execvp(*next_word, next_word);
    err(1, "%s", *next_word);
}

static pthread_t waiter;
static atomic_long waiter_mark;

static void *wait_to_mark(void *unused)
{
    while (!waiter_mark) {
    }
    make_mark(waiter_mark);
    return unused;
}

static void start_waiter(void)
{
    need(pthread_create(&waiter, NULL, wait_to_mark, NULL) == 0, "a thread");
}

static void release_waiter(void)
{
    waiter_mark = take_number();
    pthread_join(waiter, NULL);
}

static struct {
    atomic_long marks;
    atomic_long received;
    atomic_bool listening;
    atomic_bool forking;
    atomic_bool calm;
} * storm_state;

static void count_signal(int number)
{
    (void)number;
    storm_state->received++;
}

/* Each child makes one mark, as its first call. */
static void *fork_markers(void *unused)
{
    /* It spins, since a call would count towards the seal. */
    while (!storm_state->forking) {
    }
    for (int i = 0; i < 2; i++) {
        if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
            make_mark(storm_state->marks++);
            _exit(0);
        }
    }
    return unused;
}

static void endure_storm(int round)
{
    pthread_t threads[STORM_THREADS];

    signal(SIGRTMIN, count_signal);
    storm_state->listening = true;
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_create(&threads[i], NULL, fork_markers, NULL);
    }
    /* A new pattern starts the count, so the seal meets the forks at another
     * point in each round. */
    make_mark(storm_state->marks++);
    repeat_for(10 + round % 10);
    storm_state->forking = true;
    repeat_for(20);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
    }
    await_children();
    while (!storm_state->calm) {
    }
    repeat_for(40);
    print_field("Seccomp_filters");
    _exit(0);
}

/* SIGSTOP cannot be blocked, so it also arrives in the middle of a seal. */
static long batter(pid_t child)
{
    long sent = 0;

    while (!storm_state->listening) {
    }
    for (int i = 0; i < 30; i++) {
        int status = 0;

        sent += sigqueue(child, SIGRTMIN, (union sigval){0}) == 0;
        kill(child, SIGSTOP);
        need(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status),
             "the child did not stop");
        kill(child, SIGCONT);
    }
    return sent;
}

/* Prints the count of filters in each process, and then that of marks. */
static void storm(void)
{
    const long rounds = take_number();
    long sent = 0;

    storm_state = mmap(NULL, sizeof *storm_state, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    stay_unsealed();
    print_field("Seccomp_filters");
    for (int round = 0; round < rounds; round++) {
        storm_state->listening = storm_state->forking = storm_state->calm =
            false;
        /* A new pattern makes the program wait for its next seal. */
        make_mark(storm_state->marks++);
        pid_t child = fork();
        if (child == 0) {
            endure_storm(round);
        }
        sent += batter(child);
        storm_state->calm = true;
        await_children();
    }
    need(sent == storm_state->received, "a signal was lost");
    printf("%ld\n", storm_state->marks);
}

static atomic_bool confined;

static void *repeat_until_confined(void *unused)
{
    while (!confined) {
        getppid();
    }
    return unused;
}

/* One thread earns the seal as another forbids the calls that it takes. */
static void race_filter(void)
{
    const long rounds = take_number();

    stay_unsealed();
    for (int round = 0; round < rounds; round++) {
        pthread_t thread;

        make_mark(round);
        if (fork() == 0) {
            pthread_create(&thread, NULL, repeat_until_confined, NULL);
            repeat_for(round % 16);
            load_filter(SECCOMP_FILTER_FLAG_TSYNC, SYS_munmap,
                        SECCOMP_RET_KILL_PROCESS);
            confined = true;
            pthread_join(thread, NULL);
            _exit(0);
        }
        await_children();
    }
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*take)(void);
    } steps[] = {
        {"mark", mark},
        {"repeat", repeat},
        {"repeat-briefly", repeat_briefly},
        {"repeat-slowly", repeat_slowly},
        {"repeat-as-i386", repeat_as_i386},
        {"vsyscall", use_vsyscall},
        {"status", print_status},
        {"block", block_signal},
        {"forbid-filters", forbid_filters},
        {"refuse-marks", refuse_marks},
        {"hide-memory", hide_memory},
        {"forbid-mappings", forbid_mappings},
        {"limit", get_limit},
        {"mkdir", make_directory},
        {"library", load_library},
        {"nscd", connect_to_nscd},
        {"fork", continue_in_child},
        {"exec", execute},
        {"waiter", start_waiter},
        {"release", release_waiter},
        {"storm", storm},
        {"race-filter", race_filter},
    };

    for (next_word = words + 1; next_word < words + count;) {
        const char *name = *next_word++;
        size_t i = 0;

        while (i < COUNT_OF(steps) && strcmp(name, steps[i].name) != 0) {
            i++;
        }
        need(i < COUNT_OF(steps), name);
        steps[i].take();
    }
    return 0;
}
