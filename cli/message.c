#include "cli/cli.h"

#include "cli/progress.h"
#include "cli/spool.h"

#include <poll.h>
#include <unistd.h>

static struct spool *messages;

int cli_write(int fd, const struct strbuf *content)
{
    for (size_t done = 0; done < content->length;) {
        ssize_t put = write(fd, content->data + done, content->length - done);

        if (put >= 0) {
            done += (size_t)put;
        } else if (errno == EAGAIN) {
            /* A workload may leave a shared stream non-blocking. */
            (void)poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return -1;
        }
    }
    return 0;
}

int cli_print(const struct strbuf *content, struct error *error)
{
    return cli_write(STDOUT_FILENO, content) < 0
               ? error_system(error, "cannot write standard output")
               : 0;
}

static void print_line(const char *prefix, const struct strbuf *raw)
{
    AUTO_STRBUF line = {0};

    progress_clear();
    strbuf_add(&line, "%s", prefix);
    strbuf_add_printable(&line, strbuf_string(raw));
    strbuf_add(&line, "\n");
    if (messages) {
        spool_add(messages, &line);
    } else {
        (void)cli_write(STDERR_FILENO, &line);
    }
}

void cli_spool_messages(void)
{
    messages = messages ?: spool_create(STDERR_FILENO);
}

void cli_drain_messages(void)
{
    (void)spool_drain(messages);
}

#define DEFINE_MESSAGE(name, prefix)      \
    void name(const char *format, ...)    \
    {                                     \
        AUTO_STRBUF raw = {0};            \
                                          \
        STRBUF_ADD_VARARGS(&raw, format); \
        print_line(prefix, &raw);         \
    }

DEFINE_MESSAGE(cli_say, "snug: ")
DEFINE_MESSAGE(cli_warn, "snug: warning: ")
DEFINE_MESSAGE(cli_detail, "  ")

void cli_fail(const struct error *error)
{
    cli_say("%s", error->message);
    if (error->remedy[0]) {
        cli_detail("%s", error->remedy);
    }
}

void cli_describe_failure(struct outcome outcome, const char *before,
                          struct strbuf *out)
{
    if (outcome.signal) {
        strbuf_add(out, "%sthe command died of ", before);
        constant_format(&(struct naming){.set = &signals},
                        (uint32_t)outcome.signal, UINT32_MAX, out);
    } else if (outcome.status) {
        strbuf_add(out, "%sthe command exited with status %d", before,
                   outcome.status);
    }
}
