/* From a file's bytes to text. */
#pragma once

#include "lib/util/error.h"
#include "lib/util/strbuf.h"

/* Fills an empty buffer with UTF-8 that has no byte-order mark. The content may
 * be UTF-16. */
int text_decode(const struct strbuf *content, const char *path,
                struct strbuf *text, struct error *error);
