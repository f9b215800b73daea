/* Replacing a file atomically, or writing to a stream. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

/* A destination that is checked before the work and written after it. Links on
 * the way keep the meaning that they had then: work with fewer rights than snug
 * might make one, to lead snug where it cannot write itself. */
struct output {
    const char *name;
    char *path;   /* NULL for a stream */
    int stream;   /* a pipe or device, which cannot be replaced; otherwise -1 */
    int folder;   /* held if no path without links leads there; otherwise -1 */
    char *target; /* the name, with links in its last place followed */
};

#define OUTPUT_UNOPENED ((struct output){.stream = -1, .folder = -1})
#define AUTO_OUTPUT CLEANUP(output_done) struct output

/* A null path, or "-", is standard output. */
int output_open(const char *path, struct output *ret_output,
                struct error *error);
/* Takes the way to the file as it is now, if folder_way_is_trusted says so. */
void output_follow_own_links(struct output *output);
/* Whether the name no longer leads to where the output is written. */
bool output_has_strayed(const struct output *output);
void output_done(struct output *output);
int output_write(const struct output *output, const struct text *content,
                 struct error *error);
/* Whether a regular file that is not empty is there. Reads it if it can. */
bool output_read_old(const struct output *output, struct text *content);
/* Each of these gives the path of a file whose name is the output's with a
 * number added. The first two keep the old file there, unless it is kept
 * already. */
int output_write_keeping(const struct output *output,
                         const struct text *content, char **ret_path,
                         struct error *error);
int output_copy_old(const struct output *output, const struct text *content,
                    char **ret_path, struct error *error);
/* Only its owner can read this one. */
int output_write_beside(const struct output *output, const struct text *content,
                        char **ret_path, struct error *error);

/* Makes the new content from the old, which is empty for a new file. It runs
 * again if another process creates the file first. */
typedef int output_update_fn(const struct text *old, struct text *fresh,
                             void *context, struct error *error);

/* Reads, changes and replaces a file, one process at a time. */
int output_update(const struct output *output, output_update_fn *update,
                  void *context, struct error *error);
