#include "lib/trace/stack.h"

#include "lib/util/json_out.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    FRAMES_SHOWN = 4,
    LONG_NAME = 60, /* beyond this, a name loses its template arguments */
    NAME_END = 48,  /* and then all but this much of each end */
};

void stack_done(frame_list *frames)
{
    array_each(frame, frames) {
        free(frame->function);
        free(frame->file);
        free(frame->module);
    }
    free(frames->items);
    *frames = (frame_list){0};
}

json_object *stack_to_json(const frame_list *frames)
{
    json_object *list = json_new_array();

    array_each(frame, frames) {
        json_object *item = json_append(list, json_new_object());

        if (frame->function) {
            json_set(item, "function", json_new_string(frame->function));
        }
        if (frame->file) {
            json_set(item, "file", json_new_string(frame->file));
            json_set(item, "line", json_new_unsigned(frame->line));
        }
        if (frame->module) {
            json_set(item, "module", json_new_string(frame->module));
        }
        json_set(item, "offset", json_new_unsigned(frame->offset));
    }
    return list;
}

static int read_optional(const struct node *node, char **ret_copy,
                         struct error *error)
{
    const char *string = NULL;

    if (node->value) {
        TRY(node_string(node, &string, error));
        *ret_copy = string_copy(string);
    }
    return 0;
}

static int read_frame(const struct node *node, void *context,
                      struct error *error)
{
    frame_list *frames = context;
    struct frame *frame = array_push(frames);

    TRY(node_object(node, KEYS("function", "file", "line", "module", "offset"),
                    error));
    TRY(read_optional(MEMBER(node, "function"), &frame->function, error));
    TRY(read_optional(MEMBER(node, "file"), &frame->file, error));
    TRY(read_optional(MEMBER(node, "module"), &frame->module, error));
    if (frame->file) {
        TRY(node_unsigned(MEMBER(node, "line"), UINT32_MAX, &frame->line,
                          error));
    }
    return node_unsigned(MEMBER(node, "offset"), UINT64_MAX, &frame->offset,
                         error);
}

int stack_from_json(const struct node *node, frame_list *frames,
                    struct error *error)
{
    return node_each(node, STACK_FRAME_LIMIT, read_frame, frames, error);
}

bool stack_is_libc(const char *module)
{
    const char *name = string_basename(module ?: "");

    return string_starts(name, "libc.so") || string_starts(name, "libc-2.") ||
           string_starts(name, "ld-musl") || string_starts(name, "ld-linux");
}

/* The standard libraries of Go, Rust and C++ are part of each program. */
static bool is_wrapper(const struct frame *frame)
{
    static const char *const packages[] = {"syscall.",
                                           "runtime/internal/syscall.",
                                           "internal/runtime/syscall",
                                           "golang.org/x/sys/unix.",
                                           "std::",
                                           "core::",
                                           "alloc::",
                                           "__gnu_cxx::"};
    bool found = stack_is_libc(frame->module);

    for (size_t i = 0; frame->function && i < COUNT_OF(packages); i++) {
        found |= string_starts(frame->function + strspn(frame->function, "<&"),
                               packages[i]);
    }
    return found;
}

/* Rust's is CRATE::main. */
static bool is_main(const char *function)
{
    return string_equal(function, "main") ||
           string_equal(function, "main.main") ||
           (function && string_equal(strstr(function, "::"), "::main"));
}

/* Neither operator< nor the start of Rust's <Type as Trait> does. */
static bool opens_arguments(const char *name, const char *at)
{
    const size_t word = strlen("operator");

    return *at == '<' && at > name &&
           (isalnum((unsigned char)at[-1]) || strchr("_:]", at[-1])) &&
           !((size_t)(at - name) >= word &&
             string_starts(at - word, "operator"));
}

static void add_without_arguments(const char *name, struct strbuf *out)
{
    size_t depth = 0;

    for (const char *at = name; *at; at++) {
        if (depth) {
            depth += *at == '<';
            depth -= *at == '>' && at[-1] != '-';
        } else if (opens_arguments(name, at)) {
            strbuf_add(out, "<...>");
            depth = 1;
        } else {
            strbuf_add_bytes(out, at, 1);
        }
    }
}

static void add_function(const char *function, struct strbuf *out)
{
    AUTO_STRBUF name = {0};

    if (strlen(function) <= LONG_NAME) {
        strbuf_add(out, "%s", function);
        return;
    }
    add_without_arguments(function, &name);
    if (name.length <= NAME_END + strlen("...") + NAME_END) {
        strbuf_add(out, "%s", name.data);
    } else {
        strbuf_add(out, "%.*s...%s", NAME_END, name.data,
                   name.data + name.length - NAME_END);
    }
}

void stack_describe_frame(const struct frame *frame, struct strbuf *out)
{
    if (frame->function) {
        add_function(frame->function, out);
        strbuf_add(out, " (");
    }
    if (frame->file) {
        strbuf_add(out, "%s:%" PRIu64, string_basename(frame->file),
                   frame->line);
    } else if (frame->module) {
        strbuf_add(out, "%s+%#" PRIx64, string_basename(frame->module),
                   frame->offset);
    } else {
        strbuf_add(out, "%#" PRIx64, frame->offset);
    }
    strbuf_add(out, "%s", frame->function ? ")" : "");
}

void stack_describe(const frame_list *frames, struct strbuf *out)
{
    size_t first = 0;

    while (first < frames->count && is_wrapper(&frames->items[first])) {
        first++;
    }
    bool own = first < frames->count;
    first = own ? first : 0;
    for (size_t i = first; i < frames->count && i < first + FRAMES_SHOWN; i++) {
        const struct frame *frame = &frames->items[i];

        if (own && stack_is_libc(frame->module)) {
            return;
        }
        strbuf_add(out, "%s", i > first ? ", " : "");
        stack_describe_frame(frame, out);
        if (is_main(frame->function)) {
            return;
        }
    }
}
