#include "lib/util/strbuf.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

void strbuf_done(struct strbuf *buffer)
{
    free(buffer->data);
    *buffer = (struct strbuf){0};
}

void strbuf_add_bytes(struct strbuf *buffer, const void *bytes, size_t length)
{
    if (!buffer->data || buffer->length + length >= buffer->room) {
        buffer->room = 2 * (buffer->length + length) + 64;
        buffer->data = memory_checked(realloc(buffer->data, buffer->room));
    }
    memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void strbuf_vadd(struct strbuf *buffer, const char *format, va_list arguments)
{
    char *piece = NULL;
    int length = vasprintf(&piece, format, arguments);

    strbuf_add_bytes(buffer, memory_checked(length < 0 ? NULL : piece),
                     (size_t)length);
    free(piece);
}

void strbuf_add(struct strbuf *buffer, const char *format, ...)
{
    STRBUF_ADD_VARARGS(buffer, format);
}

void strbuf_separate(struct strbuf *buffer, const char *separator)
{
    if (buffer->length > 0) {
        strbuf_add(buffer, "%s", separator);
    }
}

const char *strbuf_string(const struct strbuf *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *strbuf_take(struct strbuf *buffer)
{
    char *string = buffer->data ? buffer->data : string_copy("");

    *buffer = (struct strbuf){0};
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

static void add_escaped(struct strbuf *buffer, const char *raw,
                        bool controls_too)
{
    const unsigned char *bytes = (const unsigned char *)raw;

    while (*bytes) {
        uint32_t point = 0;
        size_t length = decode_utf8(bytes, &point);

        if (length == 0 || (controls_too && is_control(point))) {
            strbuf_add(buffer, "\\x%02x", *bytes++);
        } else {
            strbuf_add_bytes(buffer, bytes, length);
            bytes += length;
        }
    }
}

void strbuf_add_printable(struct strbuf *buffer, const char *raw)
{
    add_escaped(buffer, raw, true);
}

void strbuf_add_utf8(struct strbuf *buffer, const char *raw)
{
    add_escaped(buffer, raw, false);
}

void strbuf_add_shell_word(struct strbuf *buffer, const char *word)
{
    bool plain = *word != '\0';

    for (const char *c = word; *c; c++) {
        plain = plain && (isalnum((unsigned char)*c) || strchr("+-./:@_", *c));
    }
    if (plain) {
        strbuf_add(buffer, "%s", word);
        return;
    }
    strbuf_add(buffer, "'");
    for (const char *c = word; *c; c++) {
        if (*c == '\'') {
            strbuf_add(buffer, "'\\''");
        } else {
            strbuf_add_bytes(buffer, c, 1);
        }
    }
    strbuf_add(buffer, "'");
}

char *string_copy(const char *string)
{
    return string ? memory_checked(strdup(string)) : NULL;
}

char *string_format(const char *format, ...)
{
    struct strbuf buffer = {0};

    STRBUF_ADD_VARARGS(&buffer, format);
    return buffer.data;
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
