#include "scan/listing.h"
#include "scan/program.h"

#include <inttypes.h>

enum {
    ROUTE_LIMIT = 64
};

static void graph_done(struct program_graph *graph)
{
    array_each(image, &graph->images) {
        array_each(function, &(*image)->functions) {
            free(function->callers.items);
            listing_destroy(function->listing);
        }
        image_done(*image);
        free(*image);
    }
    decoder_close(&graph->decoder);
    free(graph->images.items);
    free(graph->reached.items);
    free(graph->syscall_insns.items);
    strset_done(&graph->unresolved);
}

void program_name_function(const struct function *function, struct strbuf *out)
{
    if (function->name) {
        strbuf_add(out, "%s", function->name);
    } else {
        strbuf_add(out, "%s+%#" PRIx64, string_basename(function->image->path),
                   function->start);
    }
}

void program_note_unresolved(struct program_graph *graph, const char *format,
                             ...)
{
    AUTO_STRBUF reason = {0};

    STRBUF_ADD_VARARGS(&reason, format);
    strset_add(&graph->unresolved, reason.data);
}

/* Keeps the named functions, and those at which the route leaves a file. */
static void write_route(const struct function *function, strv *route)
{
    const struct function *chain[ROUTE_LIMIT];
    size_t count = 0;

    for (; function && count < ROUTE_LIMIT; function = function->parent) {
        chain[count++] = function;
    }
    while (count-- > 0) {
        AUTO_STRBUF name = {0};

        if (chain[count]->name || count == 0 ||
            chain[count - 1]->image != chain[count]->image) {
            program_name_function(chain[count], &name);
            strv_add(route, name.data);
        }
    }
}

void program_note_call(struct program_graph *graph, uint32_t number,
                       const struct function *function)
{
    array_each(call, &graph->scan->calls) {
        if (call->number == number) {
            return;
        }
    }
    if (number < SYSCALL_NUMBER_LIMIT) {
        struct reachable *call = array_push(&graph->scan->calls);

        call->number = number;
        write_route(function, &call->route);
    } else if (number != UINT32_MAX) {
        program_note_unresolved(
            graph, "it makes call %#" PRIx32 ", which is not an %s number",
            number, abi_names[graph->scan->abi]);
    }
}

static void note_other_code(struct program_graph *graph)
{
    static const char *const interpreters[] = {"cpython", "v8", "jvm"};
    const struct image *program = graph->images.items[0];

    for (size_t i = 0; i < COUNT_OF(interpreters); i++) {
        if (strv_contains(&program->traits, interpreters[i])) {
            program_note_unresolved(
                graph,
                "it is an interpreter (%s), so its scripts decide "
                "which calls it makes",
                interpreters[i]);
        }
    }
    array_each(image, &graph->images) {
        const char *name = string_basename((*image)->path);

        if ((*image)->imports_dlopen) {
            program_note_unresolved(graph, "%s can load other code with dlopen",
                                    name);
        } else if ((*image)->imports_dlsym) {
            program_note_unresolved(
                graph, "%s can find functions by name with dlsym", name);
        }
    }
    if (strv_contains(&program->traits, "glibc")) {
        program_note_unresolved(
            graph,
            "glibc can load modules, to look up names and to convert text");
    }
    array_each(call, &graph->scan->calls) {
        const struct syscall *syscall =
            syscall_by_number(program->abi, call->number);

        if (syscall && syscall->class == CLASS_EXEC) {
            program_note_unresolved(graph, "it can execute other programs");
        }
    }
}

static int compare_calls(const void *a, const void *b)
{
    return ORDER(((const struct reachable *)a)->number,
                 ((const struct reachable *)b)->number);
}

static int load_program(struct program_graph *graph, const char *path,
                        struct error *error)
{
    struct image *program = memory_zeroed(1, sizeof *program);

    *array_push(&graph->images) = program;
    return image_load(path, program, error);
}

static int find_calls(struct program_graph *graph, struct error *error)
{
    graph->scan->abi = graph->images.items[0]->abi;
    TRY(decoder_open(&graph->decoder, graph->scan->abi, error));
    reach_all(graph);
    values_resolve(graph);
    return 0;
}

int scan_program(const char *path, notify_fn *progress, struct scan *scan,
                 struct error *error)
{
    CLEANUP(graph_done)
    struct program_graph graph = {.scan = scan, .progress = progress};

    TRY(load_program(&graph, path, error));
    libraries_load(&graph);
    TRY(find_calls(&graph, error));
    array_each(image, &graph.images) {
        strv_add(&scan->files, (*image)->path);
    }
    note_other_code(&graph);
    scan->unresolved = strset_take(&graph.unresolved);
    array_sort(&scan->calls, compare_calls);
    return 0;
}

int scan_name_calls(const char *path, struct strset *names, struct error *error)
{
    AUTO_SCAN scan = {0};
    CLEANUP(graph_done)
    struct program_graph graph = {.scan = &scan, .progress = notify_nobody};

    TRY(load_program(&graph, path, error));
    TRY(find_calls(&graph, error));
    array_each(call, &scan.calls) {
        const struct syscall *syscall =
            syscall_by_number(scan.abi, call->number);

        if (syscall) {
            strset_add(names, syscall->name);
        }
    }
    return 0;
}

void scan_done(struct scan *scan)
{
    array_each(call, &scan->calls) {
        strv_done(&call->route);
    }
    free(scan->calls.items);
    strv_done(&scan->files);
    strv_done(&scan->unresolved);
}
