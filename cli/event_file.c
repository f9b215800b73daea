#include "cli/event_file.h"

#include "cli/cli.h"
#include "tracer/logs/events.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Lines at the end of a profile or a trace would spoil it, and a full disk may
 * have left an earlier run's last line unfinished. */
static int prepare_file(const struct output *output, struct error *error)
{
    AUTO_CLOSE int old = open(output->name, O_RDONLY | O_CLOEXEC);
    char start[16384] = "";
    ssize_t length = old < 0 ? 0 : read(old, start, sizeof start - 1);
    char last = '\n';

    if (length <= 0) {
        return 0;
    }
    if (events_recognise(&(struct strbuf){start, (size_t)length, 0})) {
        (void)!pread(old, &last, 1, lseek(old, 0, SEEK_END) - 1);
        (void)!write(output->stream, "\n", last != '\n');
        return 0;
    }
    error_describe(error, 0, "%s holds something other than events",
                   output->name);
    error_advise(error, "give --events a file of its own");
    return -EEXIST;
}

int event_file_open(struct event_file *file, const char *name,
                    struct error *error)
{
    if (!name) {
        return 0;
    }
    TRY(output_open_log(&file->output, name, error));
    return file->output.path ? prepare_file(&file->output, error) : 0;
}

void event_file_write(const struct event *event, void *context)
{
    struct event_file *file = context;
    AUTO_STRBUF line = {0};

    if (file->output.stream < 0) {
        return;
    }
    event_write_line(event, &line);
    /* Not earlier, so that the command is forked from a single thread. */
    file->spool = file->spool ?: spool_create(file->output.stream);
    spool_add(file->spool, &line);
}

void event_file_done(struct event_file *file)
{
    int result = spool_drain(file->spool);

    if (result < 0) {
        cli_warn("some events are missing from %s: %s", file->output.name,
                 result == -EAGAIN ? "nothing reads it" : strerror(-result));
        /* The spool may still be writing to it. */
        file->output.stream = -1;
    }
    output_done(&file->output);
}
