/* libyaml's events are used, and not its loader, which has no limits. */
#include "lib/util/yaml_in.h"

#include "lib/util/file.h"
#include "lib/util/json_out.h"
#include "lib/util/library.h"

#include <string.h>
#include <sys/param.h>
#include <yaml.h>

enum {
    /* libyaml compares each %TAG line with all before it. */
    DIRECTIVE_LIMIT = 256
};

/* What the values so far would take, with every alias written out. */
struct extent {
    size_t weight;
    size_t bytes;
    size_t depth;
};

struct anchor {
    json_object *value; /* which its document owns */
    struct extent extent;
};

struct reader {
    const char *path;
    const struct strbuf *text;
    yaml_parser_t parser;
    yaml_event_t event;
    struct extent total;
    ARRAY(struct anchor) anchors;
    json_object *anchor_positions; /* by name, in this document */
    struct error *error;
};

static int read_value(struct reader *reader, size_t depth,
                      json_object **ret_value);

static int fail_at(const struct reader *reader, yaml_mark_t mark,
                   const char *problem, const char *remedy)
{
    error_describe(reader->error, 0, "%s:%zu:%zu: %s", reader->path,
                   mark.line + 1, mark.column + 1, problem);
    error_advise(reader->error, "%s",
                 remedy ?: "correct the YAML there, or make the file again");
    return -EINVAL;
}

static int fail(const struct reader *reader, const char *problem,
                const char *remedy)
{
    return fail_at(reader, reader->event.start_mark, problem, remedy);
}

static yaml_mark_t mark_at(const struct strbuf *text, size_t offset)
{
    yaml_mark_t mark = {0};

    for (size_t i = 0; i < MIN(offset, text->length); i++) {
        mark.line += text->data[i] == '\n';
        mark.column = text->data[i] == '\n' ? 0 : mark.column + 1;
    }
    return mark;
}

static int advance(struct reader *reader)
{
    yaml_parser_t *parser = &reader->parser;

    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event)) {
        return 0;
    }
    memory_checked(parser->error == YAML_MEMORY_ERROR ? NULL : parser);
    AUTO_FREE char *problem =
        string_format("not valid YAML: %s%s%s", parser->problem,
                      parser->context ? " " : "", parser->context ?: "");
    return fail_at(reader,
                   parser->error == YAML_READER_ERROR
                       ? mark_at(reader->text, parser->problem_offset)
                       : parser->problem_mark,
                   problem, NULL);
}

static int grow(struct reader *reader, struct extent more)
{
    struct extent *total = &reader->total;

    total->weight += more.weight;
    total->bytes += more.bytes;
    total->depth = MAX(total->depth, more.depth);
    if (total->depth > JSON_DEPTH_LIMIT) {
        return fail(reader, "the nesting is too deep", NULL);
    }
    return total->weight > JSON_VALUE_LIMIT || total->bytes > FILE_SIZE_LIMIT
               ? fail(reader, "the file has too many values",
                      "give a smaller one; an alias counts as a copy")
               : 0;
}

/* Readers of YAML disagree on 010, 1_000 and 1e3, so those stay strings, which
 * no field takes for a number. */
static bool parse_number(const char *word, uint64_t *ret_number)
{
    bool hex = string_starts(word, "0x");
    const char *digits = hex ? word + 2 : word;

    if (!*digits || (!hex && digits[0] == '0' && digits[1]) ||
        digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")]) {
        return false;
    }
    errno = 0;
    *ret_number = strtoull(digits, NULL, hex ? 16 : 10);
    return errno == 0;
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && !string_equal(word, *words)) {
        words++;
    }
    return *words;
}

static json_object *convert_scalar(const char *word, bool plain)
{
    uint64_t number = 0;

    if (plain && is_among(word, KEYS("", "~", "null", "Null", "NULL"))) {
        return NULL;
    }
    if (plain && is_among(word, KEYS("true", "false"))) {
        return json_new_flag(string_equal(word, "true"));
    }
    return plain && parse_number(word, &number)
               ? json_new_unsigned(number)
               : memory_checked(json_object_new_string(word));
}

static int take_word(struct reader *reader, const char **ret_word)
{
    size_t length = reader->event.data.scalar.length;

    *ret_word = (const char *)reader->event.data.scalar.value;
    if (strlen(*ret_word) != length) {
        return fail(reader, "a string cannot hold a NUL character", NULL);
    }
    return grow(reader, (struct extent){.bytes = length});
}

static int read_scalar(struct reader *reader, size_t depth, json_object **value)
{
    const char *word = NULL;

    TRY(grow(reader, (struct extent){.weight = 1, .depth = depth}));
    TRY(take_word(reader, &word));
    *value = convert_scalar(word, reader->event.data.scalar.style ==
                                      YAML_PLAIN_SCALAR_STYLE);
    return 0;
}

static int read_sequence(struct reader *reader, size_t depth,
                         json_object **array)
{
    *array = json_new_array();
    TRY(grow(reader, (struct extent){JSON_CONTAINER_WEIGHT, 0, depth}));
    TRY(advance(reader));
    while (reader->event.type != YAML_SEQUENCE_END_EVENT) {
        json_object *item = NULL;

        TRY(read_value(reader, depth + 1, &item));
        json_append(*array, item);
    }
    return 0;
}

static int read_member(struct reader *reader, size_t depth, json_object *object)
{
    const yaml_event_t *event = &reader->event;
    const char *word = NULL;
    json_object *value = NULL;

    if (event->type != YAML_SCALAR_EVENT || event->data.scalar.tag ||
        event->data.scalar.anchor) {
        return fail(reader, "a key must be a plain word or a string",
                    "correct it; a template must be rendered first");
    }
    TRY(take_word(reader, &word));
    if (string_equal(word, "<<")) {
        return fail(reader, "snug does not merge mappings with <<",
                    "write the keys out");
    }
    if (json_object_object_length(object) >= JSON_KEY_LIMIT) {
        return fail(reader, "this mapping has too many keys", NULL);
    }
    json_object_object_foreach(object, name, earlier) {
        (void)earlier;
        if (strcasecmp(name, word) == 0) {
            return fail(reader, "this key is given twice", NULL);
        }
    }
    AUTO_FREE char *key = string_copy(word);
    TRY(advance(reader));
    TRY(read_value(reader, depth + 1, &value));
    json_set(object, key, value);
    return 0;
}

static int read_mapping(struct reader *reader, size_t depth,
                        json_object **object)
{
    *object = json_new_object();
    TRY(grow(reader, (struct extent){JSON_CONTAINER_WEIGHT, 0, depth}));
    TRY(advance(reader));
    while (reader->event.type != YAML_MAPPING_END_EVENT) {
        TRY(read_member(reader, depth, *object));
    }
    return 0;
}

static int read_alias(struct reader *reader, size_t depth,
                      json_object **ret_value)
{
    json_object *position =
        json_object_object_get(reader->anchor_positions,
                               (const char *)reader->event.data.alias.anchor);

    if (!position) {
        return fail(reader, "this alias names no value that ends above it",
                    NULL);
    }
    struct anchor anchor =
        reader->anchors.items[json_object_get_uint64(position)];
    anchor.extent.depth += depth;
    TRY(grow(reader, anchor.extent));
    TRY(advance(reader));
    *ret_value = json_object_get(anchor.value);
    return 0;
}

static int add_anchor(struct reader *reader, const char *name,
                      struct anchor anchor)
{
    /* Which of two an alias means would turn on whether they are nested. */
    if (json_object_object_get(reader->anchor_positions, name)) {
        return fail(reader, "the anchor of this value is given twice",
                    "give each anchor a name of its own");
    }
    json_set(reader->anchor_positions, name,
             json_new_unsigned(reader->anchors.count));
    *array_push(&reader->anchors) = anchor;
    return grow(reader, (struct extent){.weight = JSON_CONTAINER_WEIGHT});
}

/* Reads the value that starts at the current event, and moves past it. */
static int read_value(struct reader *reader, size_t depth,
                      json_object **ret_value)
{
    const yaml_event_t *event = &reader->event;

    if (event->type == YAML_ALIAS_EVENT) {
        return read_alias(reader, depth, ret_value);
    }
    /* The events of a scalar, a sequence and a mapping start alike. */
    if (event->data.scalar.tag) {
        return fail(reader, "snug does not read tags", "remove the tag");
    }
    const char *name = (const char *)event->data.scalar.anchor;
    AUTO_FREE char *anchor = name ? string_copy(name) : NULL;
    const struct extent before = reader->total;
    size_t line = event->start_mark.line + 1;
    AUTO_JSON *value = NULL;

    reader->total.depth = 0;
    TRY(event->type == YAML_SCALAR_EVENT ? read_scalar(reader, depth, &value)
        : event->type == YAML_SEQUENCE_START_EVENT
            ? read_sequence(reader, depth, &value)
            : read_mapping(reader, depth, &value));
    json_set_line(value, line);
    const struct extent own = {reader->total.weight - before.weight,
                               reader->total.bytes - before.bytes,
                               reader->total.depth - depth};
    reader->total.depth = MAX(reader->total.depth, before.depth);
    if (anchor) {
        TRY(add_anchor(reader, anchor, (struct anchor){value, own}));
    }
    TRY(advance(reader));
    *ret_value = TAKE(value, NULL);
    return 0;
}

static int read_documents(struct reader *reader, json_object *documents)
{
    TRY(advance(reader));
    TRY(advance(reader));
    while (reader->event.type == YAML_DOCUMENT_START_EVENT) {
        AUTO_JSON *positions = json_new_object();
        json_object *document = NULL;

        reader->anchor_positions = positions;
        TRY(advance(reader));
        TRY(read_value(reader, 1, &document));
        json_append(documents, document);
        TRY(advance(reader));
    }
    return 0;
}

static int check_directives(const struct reader *reader)
{
    const char *start = strbuf_string(reader->text);
    const char *at = strstr(start, "%TAG");

    for (int count = 0; at && count < DIRECTIVE_LIMIT; count++) {
        at = strstr(at + 1, "%TAG");
    }
    return at ? fail_at(reader, mark_at(reader->text, (size_t)(at - start)),
                        "the file has too many directives", NULL)
              : 0;
}

static void reader_done(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    free(reader->anchors.items);
}

int yaml_parse(const struct strbuf *text, const char *path,
               json_object **ret_documents, struct error *error)
{
    TRY(library_load(LIBRARY_YAML, error));
    CLEANUP(reader_done)
    struct reader reader = {.path = path, .text = text, .error = error};
    AUTO_JSON *documents = json_new_array();

    memory_checked(yaml_parser_initialize(&reader.parser) ? &reader : NULL);
    yaml_parser_set_input_string(&reader.parser,
                                 (const unsigned char *)strbuf_string(text),
                                 text->length);
    TRY(check_directives(&reader));
    TRY(read_documents(&reader, documents));
    *ret_documents = TAKE(documents, NULL);
    return 0;
}
