/* Strict YAML reading, into the values that JSON gives. */
#pragma once

#include "lib/util/json_in.h"

/* Gives an array of the stream's documents, within the limits that JSON has.
 * The text is UTF-8. Each value knows its line, for node_location. */
int yaml_parse(const struct strbuf *text, const char *path,
               json_object **ret_documents, struct error *error);
