/* Usage: probe_call [--fork] [--shielded] [--wait] CALL...
 * A CALL is [thread:][i386:]SYSCALL[,NUMBER...]. Prints a line for each: "ok",
 * an errno, "thread-killed" or, with --fork, "killed". --shielded needs
 * probe_shield, and executes no call. --wait first reads standard input.
 * Linked with a generated filter, it installs that first. */
#include "probe_shield.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int snug_install_filter(unsigned flags) __attribute__((weak));

enum {
    ARGUMENTS = 6,
    NEVER_RETURNED = -1,
};

struct call {
    bool threaded;
    bool foreign;
    long number;
    long arguments[ARGUMENTS];
    int error;
};

static bool skip_prefix(char **word, const char *prefix)
{
    bool found = strncmp(*word, prefix, strlen(prefix)) == 0;

    *word += found ? strlen(prefix) : 0;
    return found;
}

static long parse_number(const char *word)
{
    /* clang-format off */
#define CALL(name) {#name, SYS_##name}
    static const struct {
        const char *name;
        long number;
    } names[] = {
        CALL(clone), CALL(clone3), CALL(execve), CALL(faccessat2), CALL(fcntl),
        CALL(getcwd), CALL(getpgid), CALL(getppid), CALL(getsid), CALL(gettid),
        CALL(io_uring_setup), CALL(mkdirat), CALL(mmap), CALL(mprotect),
        CALL(openat2), CALL(personality), CALL(readlinkat), CALL(sched_yield),
        CALL(socket), CALL(unshare), {"futex_wake", 454}, {"mseal", 462},
    };
    /* clang-format on */
    char *end = NULL;

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(names[i].name, word) == 0) {
            return names[i].number;
        }
    }
    unsigned long value = strtoul(word, &end, 0);
    if (end == word || *end) {
        fprintf(stderr, "probe_call: unknown word %s\n", word);
        exit(2);
    }
    return (long)value;
}

static struct call parse(char *word)
{
    struct call call = {.error = NEVER_RETURNED};

    call.threaded = skip_prefix(&word, "thread:");
    call.foreign = skip_prefix(&word, "i386:");
    call.number = parse_number(strsep(&word, ","));
    for (size_t i = 0; word && i < ARGUMENTS; i++) {
        call.arguments[i] = parse_number(strsep(&word, ","));
    }
    return call;
}

static int make_i386(int number, const long *given)
{
#ifdef __x86_64__
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(given[0]), "c"(given[1]), "d"(given[2]),
                       "S"(given[3]), "D"(given[4])
                     : "r8", "r9", "r10", "r11", "memory");
    return number < 0 ? -number : 0;
#else
    (void)number;
    (void)given;
    return ENOSYS;
#endif
}

static void *make(void *context)
{
    struct call *call = context;
    const long *given = call->arguments;

    if (call->foreign) {
        call->error = make_i386((int)call->number, given);
    } else {
        long result = syscall(call->number, given[0], given[1], given[2],
                              given[3], given[4], given[5]);

        call->error = result < 0 ? errno : 0;
    }
    /* The mark must not linger in its register and stop a later call. */
    if (given[SHIELD_ARGUMENT] == SHIELD_MARK) {
        syscall(SYS_write, STDOUT_FILENO, "", 0L, 0L, 0L, 0L);
    }
    return NULL;
}

/* Not through stdio, which would make calls of its own. */
static void say(const char *word)
{
    char line[32];
    int length = snprintf(line, sizeof line, "%s\n", word);

    if (write(STDOUT_FILENO, line, (size_t)length) != length) {
        exit(2);
    }
}

static void probe(struct call *call)
{
    pthread_t thread;
    char number[16];

    if (!call->threaded) {
        make(call);
    } else if (pthread_create(&thread, NULL, make, call) != 0 ||
               pthread_join(thread, NULL) != 0) {
        say("no-thread");
        return;
    }
    if (call->error == NEVER_RETURNED) {
        say("thread-killed");
    } else if (call->error == 0 || call->error == SHIELD_ERRNO) {
        say("ok");
    } else {
        snprintf(number, sizeof number, "%d", call->error);
        say(strerrorname_np(call->error) ?: number);
    }
}

static void probe_in_child(struct call *call)
{
    pid_t child = fork();
    int status = 0;

    if (child == 0) {
        probe(call);
        _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        say("no-child");
    } else if (status) {
        say(WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS ? "killed"
                                                              : "crashed");
    }
}

static bool is_shielded(void)
{
    struct call call = {.number = SYS_write,
                        .arguments = {-1, [SHIELD_ARGUMENT] = SHIELD_MARK}};

    make(&call);
    return call.error == SHIELD_ERRNO;
}

static bool take_option(char ***words, const char *name)
{
    bool found = **words && strcmp(**words, name) == 0;

    *words += found;
    return found;
}

int main(int argc, char **argv)
{
    char **words = argv + (argc > 0);
    bool forking = take_option(&words, "--fork");
    bool shielded = take_option(&words, "--shielded");

    if (snug_install_filter && snug_install_filter(0) != 0) {
        return 3;
    }
    if (take_option(&words, "--wait") &&
        read(STDIN_FILENO, &(char){0}, 1) < 0) {
        return 2;
    }
    if (shielded && !is_shielded()) {
        say("no-shield");
        return 2;
    }
    for (; *words; words++) {
        struct call call = parse(*words);

        if (shielded) {
            call.arguments[SHIELD_ARGUMENT] = SHIELD_MARK;
        }
        if (forking) {
            probe_in_child(&call);
        } else {
            probe(&call);
        }
    }
    return 0;
}
