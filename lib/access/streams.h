/* The files that a command inherits open. It may open each again, as through
 * /dev/stderr, in the direction in which it got it. */
#pragma once

#include "lib/util/memory.h"

#include <stdbool.h>
#include <sys/stat.h>

struct stream {
    int descriptor;
    char *path; /* the last that it had, if it has been removed */
    struct stat status;
    bool reads;
    bool writes;
};

typedef ARRAY(struct stream) stream_list;

#define AUTO_STREAMS CLEANUP(streams_done) stream_list

/* Those that a program would get from this process. */
stream_list streams_find(void);
void streams_done(stream_list *streams);

/* Takes off the mark that /proc puts after a removed file's path. */
void path_strip_deleted(char *path);
