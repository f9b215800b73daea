/* What the libFuzzer targets share. */
#pragma once

#include "lib/util/json_in.h"

#include <stdio.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *promise, const char *detail)
{
    if (!holds) {
        fprintf(stderr, "broken promise: %s\n%s\n", promise, detail);
        abort();
    }
}

/* Whether a step went well. One that did not must say why. */
static inline bool passed(int result, const struct error *error)
{
    require(result >= 0 || error->message[0], "a refusal has a message", "");
    return result >= 0;
}

static inline int parse_bytes(const void *data, size_t size,
                              json_object **ret_document, struct error *error)
{
    AUTO_STRBUF content = {0};

    strbuf_add_bytes(&content, data, size);
    return json_parse(&content, "input", ret_document, error);
}
