/* The file, pipe or stream that --events names. */
#pragma once

#include "cli/output.h"
#include "cli/spool.h"
#include "process/event.h"

struct event_file {
    struct output output;
    struct spool *spool; /* NULL until the first event */
};

#define EVENT_FILE_UNOPENED ((struct event_file){OUTPUT_UNOPENED, NULL})
#define AUTO_EVENT_FILE CLEANUP(event_file_done) struct event_file

/* With a null name, the file stays closed and takes nothing. */
int event_file_open(struct event_file *file, const char *name,
                    struct error *error);
/* The context is the file. */
void event_file_write(const struct event *event, void *context);
/* Warns if any event was lost. */
void event_file_done(struct event_file *file);
