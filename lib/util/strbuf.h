/* Growable strings, and making users' text safe to write. */
#pragma once

#include "lib/util/memory.h"

#include <stdarg.h>
#include <stdbool.h>

struct strbuf {
    char *data;
    size_t length;
    size_t room;
};

#define AUTO_STRBUF CLEANUP(strbuf_done) struct strbuf

void strbuf_done(struct strbuf *buffer);
void strbuf_add(struct strbuf *buffer, const char *format, ...) PRINTF_LIKE(2);
void strbuf_vadd(struct strbuf *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* In a variadic function, adds its own format and the arguments after that. */
#define STRBUF_ADD_VARARGS(buffer, format)        \
    do {                                          \
        va_list arguments;                        \
        va_start(arguments, format);              \
        strbuf_vadd((buffer), format, arguments); \
        va_end(arguments);                        \
    } while (0)
void strbuf_add_bytes(struct strbuf *buffer, const void *bytes, size_t length);
/* Adds the separator unless the text is empty. */
void strbuf_separate(struct strbuf *buffer, const char *separator);
const char *strbuf_string(const struct strbuf *buffer);
char *strbuf_take(struct strbuf *buffer);

/* Writes control characters, direction overrides and bytes that are not UTF-8
 * as \xNN, so that the result is one line of harmless UTF-8. */
void strbuf_add_printable(struct strbuf *buffer, const char *raw);
/* Writes only the bytes that are not UTF-8 as \xNN. */
void strbuf_add_utf8(struct strbuf *buffer, const char *raw);
/* Writes one word of a shell command, quoted if it has to be. */
void strbuf_add_shell_word(struct strbuf *buffer, const char *word);

char *string_copy(const char *string);
char *string_format(const char *format, ...) PRINTF_LIKE(1);
bool string_equal(const char *a, const char *b);
bool string_starts(const char *string, const char *prefix);
/* The part of a path after its last slash. */
const char *string_basename(const char *path);
const char *string_plural(size_t count);

/* Finds the candidate that a misspelt word most likely meant. */
struct suggestion {
    const char *word;
    const char *best;
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
