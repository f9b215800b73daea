/* The one conversion that snug asks for, UTF-16 to UTF-8. glibc would load a
 * module from the image for it. */
#include "lib/util/strbuf.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>

enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_MASK = 0xfc00,
    UTF8_LIMIT = 4,
};

iconv_t __wrap_iconv_open(const char *to, const char *from);
size_t __wrap_iconv(iconv_t converter, char **from, size_t *left, char **to,
                    size_t *room);
int __wrap_iconv_close(iconv_t converter);

static struct encoding {
    const char *name;
    int high_byte;
} encodings[] = {{"UTF-16BE", 0}, {"UTF-16LE", 1}};

iconv_t __wrap_iconv_open(const char *to, const char *from)
{
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        if (string_equal(to, "UTF-8") &&
            string_equal(from, encodings[i].name)) {
            return &encodings[i];
        }
    }
    errno = EINVAL;
    return (iconv_t)-1; // NOLINT(performance-no-int-to-ptr)
}

static uint32_t read_unit(const struct encoding *encoding, const char *bytes)
{
    return (uint32_t)(uint8_t)bytes[encoding->high_byte] << 8 |
           (uint8_t)bytes[!encoding->high_byte];
}

/* Returns how many bytes the character took, or zero if it is broken. */
static size_t read_character(const struct encoding *encoding, const char *from,
                             size_t left, uint32_t *code)
{
    uint32_t first = left >= 2 ? read_unit(encoding, from) : LOW_SURROGATE;
    uint32_t second = left >= 4 ? read_unit(encoding, from + 2) : 0;

    if ((first & SURROGATE_MASK) != HIGH_SURROGATE) {
        *code = first;
        return (first & SURROGATE_MASK) == LOW_SURROGATE ? 0 : 2;
    }
    *code = 0x10000 + ((first - HIGH_SURROGATE) << 10) + second - LOW_SURROGATE;
    return (second & SURROGATE_MASK) == LOW_SURROGATE ? 4 : 0;
}

size_t __wrap_iconv(iconv_t converter, char **from, size_t *left, char **to,
                    size_t *room)
{
    static const uint8_t leads[UTF8_LIMIT] = {0, 0xc0, 0xe0, 0xf0};

    while (*left) {
        uint32_t code = 0;
        size_t taken = read_character(converter, *from, *left, &code);
        size_t more = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);

        if (!taken || more >= *room) {
            errno = taken ? E2BIG : EILSEQ;
            return (size_t)-1;
        }
        *from += taken;
        *left -= taken;
        *room -= more + 1;
        *(*to)++ = (char)(leads[more] | code >> 6 * more);
        while (more-- > 0) {
            *(*to)++ = (char)(0x80 | (code >> 6 * more & 0x3f));
        }
    }
    return 0;
}

int __wrap_iconv_close(iconv_t converter)
{
    (void)converter;
    return 0;
}
