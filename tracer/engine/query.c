#include "tracer/engine/query.h"

#include "lib/util/clock.h"
#include "process/timing.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* In a process group of its own, it misses a Ctrl-C that is for the command. */
static void __attribute__((noreturn)) exec_query(char *const *argv, int output)
{
    sigset_t none;

    sigemptyset(&none);
    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, (long)SIGKILL) == 0 &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0 &&
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
        sigprocmask(SIG_SETMASK, &none, NULL) == 0) {
        execvp(*argv, argv);
    }
    dprintf(output, "%s: %s\n", *argv, strerror(errno));
    _exit(EXIT_FAILURE);
}

void query_start(struct query *query, const strv *prefix,
                 const char *const *words, bool endless)
{
    AUTO_STRV argv = {0};
    int ends[2] = {-1, -1};

    query_done(query);
    array_each(word, prefix) {
        strv_push(&argv, *word);
    }
    for (; *words; words++) {
        strv_push(&argv, *words);
    }
    array_push(&argv);
    pid_t pid = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (pid == 0) {
        exec_query(argv.items, ends[1]);
    }
    if (pid < 0) {
        query->failure = string_copy(strerror(errno));
    } else {
        *query = (struct query){
            pid, TAKE(ends[0], -1),
            .deadline = endless ? 0 : clock_now_ms() + ENGINE_REPLY_MS};
        fcntl(query->pipe, F_SETFL, O_NONBLOCK);
    }
    descriptor_release(&ends[0]);
    descriptor_release(&ends[1]);
}

static void stop(struct query *query)
{
    if (query->pid) {
        killpg(query->pid, SIGKILL);
        kill(query->pid, SIGKILL);
        waitpid(TAKE(query->pid, 0), NULL, 0);
        descriptor_release(&query->pipe);
    }
}

static void read_lines(struct query *query, strv *lines)
{
    char bytes[BUFSIZ];
    ssize_t size = 0;

    while ((size = read(query->pipe, bytes, sizeof bytes)) > 0) {
        for (ssize_t i = 0; i < size; i++) {
            if (bytes[i] != '\n') {
                strbuf_add_bytes(&query->partial_line, &bytes[i], 1);
            } else if (query->partial_line.length) {
                free(query->last_line);
                query->last_line = strbuf_take(&query->partial_line);
                strv_push(lines, query->last_line);
            }
        }
    }
}

void query_read(struct query *query, strv *lines)
{
    siginfo_t status = {0};

    if (!query->pid) {
        return;
    }
    /* Asked first, so that whatever it wrote before it ended is read. */
    bool ended = waitid(P_PID, (id_t)query->pid, &status,
                        WEXITED | WNOHANG | WNOWAIT) < 0 ||
                 status.si_pid;
    read_lines(query, lines);
    if (ended && (status.si_status || !query->deadline)) {
        query->failure = string_copy(query->last_line ?: "it ended early");
    } else if (!ended && query->deadline && clock_now_ms() > query->deadline) {
        query->failure = string_copy("it gave no answer");
    }
    if (ended || query->failure) {
        stop(query);
    }
}

void query_done(struct query *query)
{
    stop(query);
    strbuf_done(&query->partial_line);
    free(query->last_line);
    free(query->failure);
    *query = (struct query){0};
}
