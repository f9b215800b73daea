#include "core/base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

void text_done(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

void text_add_bytes(struct text *text, const void *bytes, size_t length)
{
    if (!text->data || text->length + length >= text->room) {
        text->room = 2 * (text->length + length) + 64;
        text->data = memory_checked(realloc(text->data, text->room));
    }
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add_list(struct text *text, const char *format, va_list arguments)
{
    char *piece = NULL;
    int length = vasprintf(&piece, format, arguments);

    text_add_bytes(text, memory_checked(length < 0 ? NULL : piece),
                   (size_t)length);
    free(piece);
}

void text_add(struct text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

void text_separate(struct text *text, const char *separator)
{
    if (text->length > 0) {
        text_add(text, "%s", separator);
    }
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

char *text_take(struct text *text)
{
    char *string = text->data ? text->data : string_copy("");

    *text = (struct text){0};
    return string;
}

/* Returns the length of the UTF-8 sequence, or 0 if it is not one. */
static size_t decode_utf8(const unsigned char *bytes, uint32_t *ret_point)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
    uint32_t point = bytes[0] & (0xffU >> length);

    if (length == 1 || length > 4) {
        return 0;
    }
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    if (point < lowest[length] || point > 0x10ffff ||
        (point >= 0xd800 && point <= 0xdfff)) {
        return 0;
    }
    *ret_point = point;
    return length ? length : 1;
}

static bool is_control(uint32_t point)
{
    return point < 0x20 || (point >= 0x7f && point < 0xa0) ||
           (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069);
}

static void add_escaped(struct text *text, const char *raw, bool controls_too)
{
    const unsigned char *bytes = (const unsigned char *)raw;

    while (*bytes) {
        uint32_t point = 0;
        size_t length = decode_utf8(bytes, &point);

        if (length == 0 || (controls_too && is_control(point))) {
            text_add(text, "\\x%02x", *bytes++);
        } else {
            text_add_bytes(text, bytes, length);
            bytes += length;
        }
    }
}

void text_add_printable(struct text *text, const char *raw)
{
    add_escaped(text, raw, true);
}

void text_add_utf8(struct text *text, const char *raw)
{
    add_escaped(text, raw, false);
}

void text_add_shell_word(struct text *text, const char *word)
{
    bool plain = *word != '\0';

    for (const char *c = word; *c; c++) {
        plain = plain && (isalnum((unsigned char)*c) || strchr("+-./:@_", *c));
    }
    if (plain) {
        text_add(text, "%s", word);
        return;
    }
    text_add(text, "'");
    for (const char *c = word; *c; c++) {
        if (*c == '\'') {
            text_add(text, "'\\''");
        } else {
            text_add_bytes(text, c, 1);
        }
    }
    text_add(text, "'");
}

char *string_copy(const char *string)
{
    return string ? memory_checked(strdup(string)) : NULL;
}

char *string_format(const char *format, ...)
{
    struct text text = {0};
    va_list arguments;

    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    return text.data;
}

bool string_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool string_starts(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

const char *string_basename(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

const char *string_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t row[64];
    size_t length = strlen(b);

    if (length >= COUNT_OF(row)) {
        return SIZE_MAX;
    }
    for (size_t j = 0; j <= length; j++) {
        row[j] = j;
    }
    for (; *a; a++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= length; j++) {
            bool differ =
                tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
            size_t replaced = diagonal + differ;

            diagonal = row[j];
            row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(candidate);
    size_t tolerance = length < 4 ? 1 : 2;
    size_t own = strnlen(suggestion->word, length + tolerance + 1);

    if (own > length + tolerance || length > own + tolerance) {
        return;
    }
    size_t distance = edit_distance(suggestion->word, candidate);
    if (distance <= tolerance &&
        (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
