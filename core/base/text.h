/* Growable strings, and making users' text safe to write. */
#pragma once

#include "core/base/memory.h"

#include <stdarg.h>
#include <stdbool.h>

struct text {
    char *data;
    size_t length;
    size_t room;
};

#define AUTO_TEXT CLEANUP(text_done) struct text

void text_done(struct text *text);
void text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_add_list(struct text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void text_add_bytes(struct text *text, const void *bytes, size_t length);
/* Adds the separator unless the text is empty. */
void text_separate(struct text *text, const char *separator);
const char *text_string(const struct text *text);
char *text_take(struct text *text);

/* Writes control characters, direction overrides and bytes that are not UTF-8
 * as \xNN, so that the result is one line of harmless UTF-8. */
void text_add_printable(struct text *text, const char *raw);
/* Writes only the bytes that are not UTF-8 as \xNN. */
void text_add_utf8(struct text *text, const char *raw);
/* Writes one word of a shell command, quoted if it has to be. */
void text_add_shell_word(struct text *text, const char *word);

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
