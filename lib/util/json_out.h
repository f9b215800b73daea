/* Building JSON, and laying it out so that a small change is a small diff. */
#pragma once

#include "lib/util/strv.h"

#include <json-c/json.h>
#include <stdint.h>

json_object *json_new_object(void);
json_object *json_new_array(void);
/* Bytes that are not UTF-8 become \xNN. NULL becomes JSON's null. */
json_object *json_new_string(const char *string);
json_object *json_new_unsigned(uint64_t number);
json_object *json_new_signed(int64_t number);
json_object *json_new_flag(bool flag);
json_object *json_new_strv(const strv *strings);

/* Both take over the value, and return it so that it can be filled. */
json_object *json_set(json_object *object, const char *key, json_object *value);
json_object *json_append(json_object *array, json_object *value);

/* Each writes the document and releases it, the first as one line. */
void json_finish_line(json_object *document, struct strbuf *out);
void json_finish(json_object *document, struct strbuf *out);
