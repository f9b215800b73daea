/* Typed access to the values of a parsed document. */
#include "lib/util/json_in.h"

#include <inttypes.h>
#include <string.h>

struct node node_root(json_object *document, const char *path)
{
    return (struct node){.value = document, .key = path};
}

/* The first letters settle most comparisons, without a call. */
static bool is_key(const char *name, const char *key)
{
    const char case_bit = 'a' ^ 'A';

    return !((*name ^ *key) & ~case_bit) && strcasecmp(name, key) == 0;
}

struct node node_member(const struct node *object, const char *key)
{
    struct node member = {.parent = object, .key = key};

    if (json_object_is_type(object->value, json_type_object)) {
        json_object_object_foreach(object->value, name, value) {
            if (is_key(name, key)) {
                member.value = value;
            }
        }
    }
    return member;
}

struct node node_item(const struct node *array, size_t index)
{
    return (struct node){json_object_array_get_idx(array->value, index), array,
                         NULL, index};
}

void json_set_line(json_object *value, size_t line)
{
    if (value) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never dereferenced.
        json_object_set_userdata(value, (void *)line, NULL);
    }
}

/* json-c keeps the spelling of a fraction in the same place. */
static size_t line_of(json_object *value)
{
    return value && !json_object_is_type(value, json_type_double)
               ? (size_t)json_object_get_userdata(value)
               : 0;
}

static void add_location(const struct node *node, size_t line,
                         struct strbuf *out)
{
    line = line ?: line_of(node->value);
    if (!node->parent) {
        strbuf_add(out, "%s", node->key);
        if (line) {
            strbuf_add(out, ":%zu", line);
        }
        return;
    }
    add_location(node->parent, line, out);
    if (node->key) {
        strbuf_add(out, "%s%s", node->parent->parent ? "." : ": ", node->key);
    } else {
        strbuf_add(out, "[%zu]", node->index);
    }
}

void node_location(const struct node *node, struct strbuf *out)
{
    add_location(node, 0, out);
}

void node_describe(const struct node *node, struct error *error,
                   const char *format, ...)
{
    AUTO_STRBUF message = {0};

    node_location(node, &message);
    strbuf_add(&message, ": ");
    STRBUF_ADD_VARARGS(&message, format);
    error_describe(error, 0, "%s", message.data);
    error_advise(error, "correct it, or make the file again");
}

static int expect(const struct node *node, json_type type, const char *expected,
                  struct error *error)
{
    if (json_object_is_type(node->value, type)) {
        return 0;
    }
    if (!node->value) {
        return node_fail(node, error, "missing: expected %s", expected);
    }
    return node_fail(node, error, "expected %s, found %.40s", expected,
                     json_object_to_json_string(node->value));
}

bool node_key_is_known(const char *name, const char *const *keys,
                       const char **ret_meant)
{
    struct suggestion suggestion = {.word = name};

    for (const char *const *key = keys; *key; key++) {
        if (is_key(name, *key)) {
            return true;
        }
    }
    for (const char *const *key = keys; *key; key++) {
        suggestion_consider(&suggestion, *key);
    }
    *ret_meant = suggestion.best;
    return false;
}

int node_reject_key(const struct node *object, const char *name,
                    const char *meant, struct error *error)
{
    AUTO_STRBUF location = {0};

    add_location(object, line_of(node_member(object, name).value), &location);
    error_describe(error, 0, "%s: unknown key \"%s\"", location.data, name);
    error_advise(error, "correct it, or make the file again");
    if (meant) {
        error_advise(error, "did you mean \"%s\"?", meant);
    }
    return -EINVAL;
}

int node_is_object(const struct node *node, struct error *error)
{
    return expect(node, json_type_object, "an object", error);
}

int node_object(const struct node *node, const char *const *keys,
                struct error *error)
{
    TRY(node_is_object(node, error));
    json_object_object_foreach(node->value, name, value) {
        const char *meant = NULL;

        (void)value;
        if (!node_key_is_known(name, keys, &meant)) {
            return node_reject_key(node, name, meant, error);
        }
    }
    return 0;
}

int node_array(const struct node *node, size_t *ret_count, struct error *error)
{
    if (node->value) {
        TRY(expect(node, json_type_array, "an array", error));
    }
    *ret_count = node->value ? json_object_array_length(node->value) : 0;
    return 0;
}

int node_each(const struct node *node, size_t limit, node_visit_fn *visit,
              void *context, struct error *error)
{
    size_t count = 0;

    TRY(node_array(node, &count, error));
    if (count > limit) {
        return node_fail(node, error, "more than %zu items", limit);
    }
    for (size_t i = 0; i < count; i++) {
        struct node item = node_item(node, i);

        TRY(visit(&item, context, error));
    }
    return 0;
}

static int add_string(const struct node *item, void *strings,
                      struct error *error)
{
    const char *string = NULL;

    TRY(node_string(item, &string, error));
    strset_add(strings, string);
    return 0;
}

int node_strv(const struct node *node, strv *ret_strings, struct error *error)
{
    enum {
        STRING_LIMIT = 4096
    };
    AUTO_STRSET found = {0};

    TRY(node_each(node, STRING_LIMIT, add_string, &found, error));
    *ret_strings = strset_take(&found);
    return 0;
}

int node_string(const struct node *node, const char **ret_string,
                struct error *error)
{
    TRY(expect(node, json_type_string, "a string", error));
    *ret_string = json_object_get_string(node->value);
    return 0;
}

int node_unsigned(const struct node *node, uint64_t highest,
                  uint64_t *ret_number, struct error *error)
{
    TRY(expect(node, json_type_int, "a whole number", error));
    if (json_object_get_int64(node->value) < 0 ||
        json_object_get_uint64(node->value) > highest) {
        return node_fail(node, error, "%s is outside 0 to %" PRIu64,
                         json_object_to_json_string(node->value), highest);
    }
    *ret_number = json_object_get_uint64(node->value);
    return 0;
}

int node_flag(const struct node *node, bool *ret_flag, struct error *error)
{
    if (node->value) {
        TRY(expect(node, json_type_boolean, "true or false", error));
    }
    *ret_flag = json_object_get_boolean(node->value);
    return 0;
}

int node_choice(const struct node *node, const char *const *names, size_t count,
                size_t *ret_index, struct error *error)
{
    AUTO_STRBUF choices = {0};
    const char *string = NULL;

    TRY(node_string(node, &string, error));
    for (size_t i = 0; i < count; i++) {
        if (string_equal(string, names[i])) {
            *ret_index = i;
            return 0;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (names[i]) {
            strbuf_separate(&choices, ", ");
            strbuf_add(&choices, "%s", names[i]);
        }
    }
    node_describe(node, error, "unknown value \"%s\"", string);
    error_advise(error, "use one of %s", choices.data);
    return -EINVAL;
}

int node_version(const struct node *node, uint64_t newest, struct error *error)
{
    uint64_t version = 0;

    TRY(node_unsigned(node, UINT32_MAX, &version, error));
    if (version == 0) {
        return node_fail(node, error, "there is no format version 0");
    }
    if (version > newest) {
        node_describe(node, error,
                      "format version %" PRIu64
                      " is newer than this snug, which reads up to %" PRIu64,
                      version, newest);
        error_advise(error, "upgrade snug");
        return -EINVAL;
    }
    return 0;
}
