/* The lines of a log, as strings. */
#pragma once

#include "lib/util/error.h"
#include "lib/util/strbuf.h"

struct lines {
    struct strbuf copy;
    size_t offset;
    size_t breaks;
    size_t number; /* of the last line given, from 1 */
};

#define AUTO_LINES CLEANUP(lines_done) struct lines

struct lines lines_open(const struct strbuf *text);
void lines_done(struct lines *lines);
/* Returns NULL at the end. A line has no trailing blanks, and is never empty.
 * The caller may change it, and it lasts until lines_done. */
char *lines_next(struct lines *lines);

/* The text after the prefix, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);
/* The last place where the part occurs, or NULL. */
const char *text_find_last(const char *text, const char *part);
/* The parts are a null-terminated list. */
bool text_has_any(const char *text, const char *const *parts);
