/* Bytes to a JSON document: its syntax, and what json-c lets pass. */
#include "lib/util/file.h"
#include "lib/util/json_in.h"
#include "lib/util/text.h"

#include <ctype.h>
#include <string.h>

struct source {
    const char *path;
    const char *start;
    const char *end;
};

struct span {
    const char *start;
    size_t length;
};

struct open_keys {
    ARRAY(struct span) keys;
    size_t first[JSON_DEPTH_LIMIT + 1];
    size_t depth;
};

static int fail_at(const struct source *source, const char *at,
                   const char *problem, struct error *error)
{
    const char *line_start = source->start;
    size_t line = 1;

    for (const char *c = source->start; c < at; c++) {
        if (*c == '\n') {
            line++;
            line_start = c + 1;
        }
    }
    error_describe(error, 0, "%s:%zu:%zu: %s", source->path, line,
                   (size_t)(at - line_start) + 1, problem);
    error_advise(error, "correct the JSON there, or make the file again");
    return -EINVAL;
}

static const char *string_problem(struct span string)
{
    for (size_t i = 0; i < string.length; i++) {
        if (string.start[i] == '\\' &&
            string_starts(&string.start[++i], "u0000")) {
            return "a string cannot hold a NUL character";
        }
    }
    return NULL;
}

/* Such a key would not be seen to repeat one that is spelt plainly. */
static bool hides_letter(struct span key)
{
    for (size_t i = 0; i < key.length; i++) {
        if (key.start[i] == '\\' && string_starts(&key.start[++i], "u00")) {
            const char digits[] = {key.start[i + 3], key.start[i + 4], '\0'};
            int letter = (int)strtol(digits, NULL, 16);

            if (isalpha(letter) || letter == '-') {
                return true;
            }
        }
    }
    return false;
}

static const char *key_problem(struct open_keys *open, struct span key)
{
    size_t first = open->first[open->depth];

    if (hides_letter(key)) {
        return "this key spells a letter with an escape";
    }
    if (open->keys.count - first >= JSON_KEY_LIMIT) {
        return "this object has too many keys";
    }
    for (size_t i = first; i < open->keys.count; i++) {
        if (open->keys.items[i].length == key.length &&
            strncasecmp(open->keys.items[i].start, key.start, key.length) ==
                0) {
            return "this key is given twice";
        }
    }
    *array_push(&open->keys) = key;
    return NULL;
}

static const char *token_problem(struct open_keys *open, const char *token,
                                 const char **ret_next)
{
    *ret_next = token + 1;
    if (*token == '"') {
        const char *end = token + 1;
        bool escapes = false;

        for (; *(end += strcspn(end, "\"\\")) != '"'; end += 2) {
            escapes = true;
        }
        struct span string = {token, (size_t)(++end - token)};
        const char *problem = escapes ? string_problem(string) : NULL;

        *ret_next = end;
        return !problem && end[strspn(end, " \t\r\n")] == ':'
                   ? key_problem(open, string)
                   : problem;
    }
    if (isdigit((unsigned char)*token)) {
        *ret_next = token + strspn(token, "0123456789.eE+-");
        errno = 0;
        (void)!strtoull(token, NULL, 10);
        return errno == ERANGE ? "this number does not fit in 64 bits" : NULL;
    }
    if (*token == '{') {
        open->first[++open->depth] = open->keys.count;
    } else if (*token == '}') {
        open->keys.count = open->first[open->depth--];
    }
    return *token == '\'' ? "strings take double quotes" : NULL;
}

/* json-c keeps the last of two equal keys, cuts a key at NUL and rounds a huge
 * number down. Each would change a policy without a word, so they are looked
 * for in the text, which is known by now to be well formed. */
static int check_tokens(const struct source *source, struct error *error)
{
    struct open_keys open = {0};
    int result = 0;

    for (const char *token = source->start;
         token < source->end && result == 0;) {
        const char *next = NULL;
        const char *problem = token_problem(&open, token, &next);

        result = problem ? fail_at(source, token, problem, error) : 0;
        token = next + strspn(next, " \t\r\n,:[]");
    }
    free(open.keys.items);
    return result;
}

/* Within the limit on size, a file could still take many gigabytes to hold. */
static int check_weight(const struct source *source, struct error *error)
{
    size_t weight = 0;
    bool quoted = false;

    if (source->end - source->start <=
        JSON_VALUE_LIMIT / JSON_CONTAINER_WEIGHT) {
        return 0;
    }
    for (const char *c = source->start; c < source->end; c++) {
        if (*c == '"') {
            quoted = !quoted;
        } else if (quoted) {
            c += *c == '\\';
        } else {
            weight +=
                *c == '{' || *c == '[' ? JSON_CONTAINER_WEIGHT : *c == ',';
        }
        if (weight > JSON_VALUE_LIMIT) {
            return fail_at(source, c, "the file has too many values", error);
        }
    }
    return 0;
}

/* Any script has comments, so the file must also have a key. */
static bool is_comment(const struct source *source, const char *at)
{
    return (string_starts(at, "//") || string_starts(at, "/*") || *at == '#') &&
           strstr(source->start, "\":");
}

static int parse_source(const struct source *source, json_object **ret_document,
                        struct error *error)
{
    json_tokener *tokener =
        memory_checked(json_tokener_new_ex(JSON_DEPTH_LIMIT));
    size_t length = (size_t)(source->end - source->start);

    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    errno = 0;
    AUTO_JSON *document =
        json_tokener_parse_ex(tokener, source->start, (int)length + 1);
    /* json-c stops without an error of its own when memory runs out. */
    memory_checked(errno == ENOMEM &&
                           json_tokener_get_parse_end(tokener) < length
                       ? NULL
                       : tokener);
    enum json_tokener_error status = json_tokener_get_error(tokener);
    size_t reached = json_tokener_get_parse_end(tokener);

    json_tokener_free(tokener);
    if (reached < length && is_comment(source, source->start + reached)) {
        int result = fail_at(
            source, source->start + reached,
            "this is JSON with comments, which neither snug nor Docker reads",
            error);

        error_advise(error, "remove them, or move each into a \"comment\" key");
        return result;
    }
    if (status != json_tokener_success || reached < length) {
        AUTO_FREE char *problem = string_format(
            "not valid JSON: %s", status == json_tokener_success
                                      ? "text follows the document"
                                      : json_tokener_error_desc(status));

        return fail_at(source,
                       reached < length ? source->start + reached : source->end,
                       problem, error);
    }
    if (!json_object_is_type(document, json_type_object)) {
        return fail_at(source, source->start, "expected a JSON object", error);
    }
    TRY(check_tokens(source, error));
    *ret_document = TAKE(document, NULL);
    return 0;
}

int json_parse_text(const struct strbuf *text, const char *path,
                    json_object **ret_document, struct error *error)
{
    const struct source source = {path, text->data, text->data + text->length};

    if (source.start + strspn(source.start, " \t\r\n") == source.end) {
        error_describe(error, 0, "%s is empty", path);
        error_advise(error, "make the file again");
        return -ENODATA;
    }
    TRY(check_weight(&source, error));
    return parse_source(&source, ret_document, error);
}

int json_parse(const struct strbuf *content, const char *path,
               json_object **ret_document, struct error *error)
{
    AUTO_STRBUF text = {0};

    TRY(text_decode(content, path, &text, error));
    return json_parse_text(&text, path, ret_document, error);
}

int json_load(const char *path, json_object **ret_document, struct error *error)
{
    AUTO_STRBUF content = {0};

    TRY(file_read(path, &content, error));
    return json_parse(&content, path, ret_document, error);
}
