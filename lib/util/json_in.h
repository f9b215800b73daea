/* Strict JSON reading, with errors that name the file and the place. */
#pragma once

#include "lib/util/error.h"
#include "lib/util/strv.h"

#include <json-c/json.h>
#include <stdint.h>

enum {
    JSON_DEPTH_LIMIT = 32,
    JSON_KEY_LIMIT = 256,
    /* json-c takes some 60 bytes a value, and 16 times that an object. */
    JSON_VALUE_LIMIT = 16 << 20,
    JSON_CONTAINER_WEIGHT = 16,
};

/* A value and its location. It lives no longer than its parent. */
struct node {
    json_object *value; /* NULL if absent, or JSON's null */
    const struct node *parent;
    const char *key; /* the file's name at the root; NULL in an array */
    size_t index;
};

#define AUTO_JSON CLEANUP(json_release) json_object

static inline void json_release(json_object **value)
{
    json_object_put(*value);
}

/* The document must be an object. UTF-16 and a byte-order mark are accepted. */
int json_parse(const struct strbuf *content, const char *path,
               json_object **ret_document, struct error *error);
/* The same, for what text_decode gave. */
int json_parse_text(const struct strbuf *text, const char *path,
                    json_object **ret_document, struct error *error);
int json_load(const char *path, json_object **ret_document,
              struct error *error);

/* Gives node_location the line on which a value, which may be null, starts. */
void json_set_line(json_object *value, size_t line);

struct node node_root(json_object *document, const char *path);
/* Keys match in any case, as they do for container engines. */
struct node node_member(const struct node *object, const char *key);
/* The same, as a pointer that lasts to the end of the enclosing block. */
#define MEMBER(object, key) ((struct node[]){node_member((object), (key))})
struct node node_item(const struct node *array, size_t index);
void node_location(const struct node *node, struct strbuf *out);

void node_describe(const struct node *node, struct error *error,
                   const char *format, ...) PRINTF_LIKE(3);
#define node_fail(node, error, ...) \
    (node_describe((node), (error), __VA_ARGS__), -EINVAL)

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* For an unknown key, gives the one that was likely meant, or NULL. */
bool node_key_is_known(const char *name, const char *const *keys,
                       const char **ret_meant);
int node_reject_key(const struct node *object, const char *name,
                    const char *meant, struct error *error);
int node_is_object(const struct node *node, struct error *error);
/* Checks for an object with no key outside the null-terminated list. */
int node_object(const struct node *node, const char *const *keys,
                struct error *error);
/* An absent array is an empty one. */
int node_array(const struct node *node, size_t *ret_count, struct error *error);
typedef int node_visit_fn(const struct node *item, void *context,
                          struct error *error);
/* Visits each item of an array that may hold no more than the limit. */
int node_each(const struct node *node, size_t limit, node_visit_fn *visit,
              void *context, struct error *error);
int node_strv(const struct node *node, strv *ret_strings, struct error *error);
int node_string(const struct node *node, const char **ret_string,
                struct error *error);
int node_unsigned(const struct node *node, uint64_t highest,
                  uint64_t *ret_number, struct error *error);
/* An absent flag is false. */
int node_flag(const struct node *node, bool *ret_flag, struct error *error);
/* Finds a string among the names, some of which may be NULL. */
int node_choice(const struct node *node, const char *const *names, size_t count,
                size_t *ret_index, struct error *error);
/* Checks the format version of one of snug's own files. */
int node_version(const struct node *node, uint64_t newest, struct error *error);
