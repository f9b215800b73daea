/* Names for the values of filtered arguments. The rows are in constants.def. */
#pragma once

#include "lib/util/strv.h"

#include <stdint.h>

struct constant {
    const char *name;
    uint32_t value;
    /* The level or family under which the name applies, where that matters. */
    uint32_t scope;
    /* The headers in headers.h may lack it. */
    bool needs_definition;
};

struct constant_set {
    const struct constant *items;
    size_t count;
    /* These bits together hold one named value; each other bit is a flag. */
    uint32_t field;
};

#define SET(name, ...) extern const struct constant_set name;
#include "lib/syscall/constants.def"
#undef SET

struct naming {
    const struct constant_set *set;
    uint32_t scope;
    /* If given, collects the constants used that need a definition. */
    strv *definitions;
};

/* Writes a value by its names, and in digits where it has none. Only the bits
 * under the mask are known. */
void constant_format(const struct naming *naming, uint64_t value, uint64_t mask,
                     struct strbuf *out);
const struct constant *constant_by_name(const struct constant_set *set,
                                        const char *name);
const char *constant_suggest(const struct constant_set *set, const char *name);

/* Returns NULL and 0 for what they do not know. */
const char *errno_name(unsigned number);
unsigned errno_by_name(const char *name);
