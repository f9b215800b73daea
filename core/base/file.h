/* Reading whole files, and replacing them atomically. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

enum {
    FILE_SIZE_LIMIT = 64 << 20
};

int file_read(const char *path, struct text *out, struct error *error);
int file_read_descriptor(int descriptor, const char *path, struct text *out,
                         struct error *error);
/* Resolves links as far as the path exists, the last name only if asked.
 * Returns a new string. */
char *file_resolve(const char *path, bool last_too);
bool file_same(const char *a, const char *b);

/* A destination that is checked before the work and written after it. */
struct output {
    const char *name;
    char *path; /* with links resolved; NULL for a stream */
    int stream; /* a pipe or device, which cannot be replaced; otherwise -1 */
};

#define OUTPUT_UNOPENED ((struct output){.stream = -1})
#define AUTO_OUTPUT CLEANUP(output_done) struct output

/* A null path, or "-", is standard output. */
int output_open(const char *path, struct output *ret_output,
                struct error *error);
void output_done(struct output *output);
int output_write(const struct output *output, const struct text *content,
                 struct error *error);

/* Makes the new content from the old, which is empty for a new file. It runs
 * again if another process creates the file first. */
typedef int output_update_fn(const struct text *old, struct text *fresh,
                             void *context, struct error *error);

/* Reads, changes and replaces a file, one process at a time. */
int output_update(const struct output *output, output_update_fn *update,
                  void *context, struct error *error);
