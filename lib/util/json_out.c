#include "lib/util/json_out.h"

#include <string.h>

enum {
    INDENT = 2
};

json_object *json_new_object(void)
{
    return memory_checked(json_object_new_object());
}

json_object *json_new_array(void)
{
    return memory_checked(json_object_new_array());
}

json_object *json_new_string(const char *string)
{
    AUTO_STRBUF valid = {0};

    if (!string) {
        return NULL;
    }
    strbuf_add_utf8(&valid, string);
    return memory_checked(json_object_new_string(strbuf_string(&valid)));
}

json_object *json_new_unsigned(uint64_t number)
{
    return memory_checked(json_object_new_uint64(number));
}

json_object *json_new_signed(int64_t number)
{
    return memory_checked(json_object_new_int64(number));
}

json_object *json_new_flag(bool flag)
{
    return memory_checked(json_object_new_boolean(flag));
}

json_object *json_new_strv(const strv *strings)
{
    json_object *array = json_new_array();

    array_each(string, strings) {
        json_append(array, json_new_string(*string));
    }
    return array;
}

json_object *json_set(json_object *object, const char *key, json_object *value)
{
    memory_checked(json_object_object_add(object, key, value) ? NULL : object);
    return value;
}

json_object *json_append(json_object *array, json_object *value)
{
    memory_checked(json_object_array_add(array, value) ? NULL : array);
    return value;
}

static bool is_container(json_object *value)
{
    return json_object_is_type(value, json_type_object) ||
           json_object_is_type(value, json_type_array);
}

/* A flat object, a list of numbers and a list of one string each take a line.
 * A longer list of strings takes a line for each. */
static bool fits_one_line(json_object *value)
{
    if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach(value, key, member) {
            (void)key;
            if (is_container(member)) {
                return false;
            }
        }
    } else if (json_object_is_type(value, json_type_array)) {
        json_object *first = json_object_array_get_idx(value, 0);

        return !is_container(first) &&
               (json_object_array_length(value) < 2 ||
                json_object_is_type(first, json_type_int));
    }
    return true;
}

static void write_value(json_object *value, int depth, struct strbuf *out);

static void write_lines(json_object *value, int depth, struct strbuf *out)
{
    int indent = (depth + 1) * INDENT;
    const char *before = "";

    if (json_object_is_type(value, json_type_object)) {
        strbuf_add(out, "{");
        json_object_object_foreach(value, key, member) {
            strbuf_add(out, "%s\n%*s\"%s\": ", before, indent, "", key);
            write_value(member, depth + 1, out);
            before = ",";
        }
        strbuf_add(out, "\n%*s}", depth * INDENT, "");
        return;
    }
    strbuf_add(out, "[");
    for (size_t i = 0; i < json_object_array_length(value); i++) {
        strbuf_add(out, "%s\n%*s", before, indent, "");
        write_value(json_object_array_get_idx(value, i), depth + 1, out);
        before = ",";
    }
    strbuf_add(out, "\n%*s]", depth * INDENT, "");
}

/* json-c does not escape DEL or the C1 controls, which a terminal obeys. */
static void add_inert(const char *line, struct strbuf *out)
{
    for (const unsigned char *at = (const unsigned char *)line; *at; at++) {
        if (*at == 0x7f || (*at == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)) {
            at += *at == 0xc2;
            strbuf_add(out, "\\u%04x", *at);
        } else {
            strbuf_add_bytes(out, at, 1);
        }
    }
}

static void write_value(json_object *value, int depth, struct strbuf *out)
{
    int style = JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

    if (depth == 0 || !fits_one_line(value)) {
        write_lines(value, depth, out);
        return;
    }
    const char *line = json_object_to_json_string_ext(value, style);
    memory_checked(line ? out : NULL);
    add_inert(line ?: "", out);
}

void json_finish(json_object *document, struct strbuf *out)
{
    write_value(document, 0, out);
    strbuf_add(out, "\n");
    json_object_put(document);
}

void json_finish_line(json_object *document, struct strbuf *out)
{
    const char *line = json_object_to_json_string_ext(
        document, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);

    memory_checked(line ? out : NULL);
    add_inert(line ?: "", out);
    strbuf_add(out, "\n");
    json_object_put(document);
}
