/* Replacing a file atomically, or writing to a stream.
 *
 * An output is opened before the workload runs and written after it. Links are
 * followed only when it is opened: a workload with fewer rights than snug could
 * make one, to lead snug where the workload cannot write. */
#pragma once

#include "lib/util/error.h"
#include "lib/util/strbuf.h"

#include <time.h>

enum file_kind {
    FILE_TRACE,
    FILE_PROFILE,
    FILE_REPORT,
    FILE_OTHER, /* of these, two that start alike are of one kind */
};

struct output {
    char *name;      /* as the user gave it */
    char *path;      /* the name with its links followed; NULL for a stream */
    int stream;      /* a pipe, device or inherited descriptor, or -1 */
    int dirfd;       /* the file's directory */
    bool reopenable; /* output_reopen is to look the directory up again */
    struct timespec opened;
};

#define OUTPUT_UNOPENED ((struct output){.stream = -1, .dirfd = -1})
#define AUTO_OUTPUT CLEANUP(output_done) struct output

/* A null name, or "-", is standard output. The caller releases the output even
 * after a failure. */
int output_open(struct output *output, const char *name, struct error *error);
/* The same, but a file too gets a stream, which adds to its end. */
int output_open_log(struct output *output, const char *name,
                    struct error *error);
/* Call this after a workload, which may have made the directory anew. */
int output_reopen(struct output *output, struct error *error);
/* Reads the file that would be replaced. Only a regular file has content. */
int output_read(const struct output *output, struct strbuf *content,
                struct error *error);
/* Locks the file, which is made if missing, until the result is closed. */
int output_lock(const struct output *output, struct error *error);
/* Replaces a file of the same kind. Any other is kept, as FILE.1 or under the
 * next free number. */
int output_write(const struct output *output, enum file_kind kind,
                 const struct strbuf *content, struct error *error);
/* Writes a new file, for its owner alone, under the name's first free number.
 * Returns its path as a new string, or NULL. */
char *output_write_spare(int dirfd, const char *name,
                         const struct strbuf *content);
void output_done(struct output *output);
