#include "lib/util/text.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

static const char *utf16_encoding(const struct strbuf *content)
{
    const unsigned char *bytes = (const unsigned char *)content->data;

    if (content->length < 2) {
        return NULL;
    }
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1])) {
        return "UTF-16LE";
    }
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1])) {
        return "UTF-16BE";
    }
    return NULL;
}

static int convert(const struct strbuf *content, const char *encoding,
                   const char *path, struct strbuf *out, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);

    if ((intptr_t)converter == -1) {
        error_describe(error, 0,
                       "%s looks like UTF-16, which this snug cannot read",
                       path);
        error_advise(error, "save it as UTF-8");
        return -EINVAL;
    }
    size_t room = 2 * content->length;
    size_t left = content->length;
    AUTO_FREE char *converted = memory_zeroed(room, 1);
    char *from = content->data;
    char *to = converted;

    (void)iconv(converter, &from, &left, &to, &room);
    (void)iconv_close(converter);
    strbuf_add_bytes(out, converted, (size_t)(to - converted));
    return left ? error_set(error, EINVAL,
                            "%s is neither UTF-8 nor whole UTF-16 text", path)
                : 0;
}

int text_decode(const struct strbuf *content, const char *path,
                struct strbuf *text, struct error *error)
{
    static const char mark[] = "\xef\xbb\xbf";
    const char *encoding = utf16_encoding(content);
    AUTO_STRBUF converted = {0};

    if (encoding) {
        TRY(convert(content, encoding, path, &converted, error));
        content = &converted;
    }
    const char *start = strbuf_string(content);
    size_t skipped = string_starts(start, mark) ? strlen(mark) : 0;
    strbuf_add_bytes(text, start + skipped, content->length - skipped);
    return 0;
}
