#include "tracer/logs/lines.h"

#include <string.h>

struct lines lines_open(const struct strbuf *text)
{
    struct lines lines = {0};

    strbuf_add_bytes(&lines.copy, strbuf_string(text), text->length);
    return lines;
}

void lines_done(struct lines *lines)
{
    strbuf_done(&lines->copy);
}

char *lines_next(struct lines *lines)
{
    while (lines->offset < lines->copy.length) {
        char *line = lines->copy.data + lines->offset;
        /* A NUL ends a line too: a crash leaves a run of them in a log. */
        size_t length = strcspn(line, "\r\n");

        lines->number = lines->breaks + 1;
        lines->breaks += line[length] == '\n';
        lines->offset += length + 1;
        while (length && strchr(" \t", line[length - 1])) {
            length--;
        }
        line[length] = '\0';
        if (length) {
            return line;
        }
    }
    return NULL;
}

const char *text_after(const char *text, const char *prefix)
{
    return string_starts(text, prefix) ? text + strlen(prefix) : NULL;
}

const char *text_find_last(const char *text, const char *part)
{
    for (size_t at = strlen(text); at-- > 0;) {
        if (text[at] == *part && string_starts(text + at, part)) {
            return text + at;
        }
    }
    return NULL;
}

bool text_has_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts)) {
        parts++;
    }
    return *parts;
}
