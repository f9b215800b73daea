/* A function may run if code that may run calls it or takes its address, or if
 * any loaded file's data points to it. */
#include "core/base/progress.h"
#include "tracer/scan/program.h"

#include <string.h>

enum {
    STUB_BYTES = 24,
    /* Code with unwind tables has far more functions than this for its size. */
    BYTES_A_FUNCTION = 4096,
    CASE_LIMIT = 1024,
    SWEEP_BYTES = 1 << 16,
};

/* The loader looks these up by name, so nothing refers to them. */
static const char *const loader_hooks[] = {
    "__libc_early_init", "__dls2", "__dls2b", "__dls3", "malloc", "calloc",
    "realloc",           "free"};

/* Without a source, the address is only taken. */
static void reach(struct program_graph *graph, struct function *from,
                  uint64_t source, struct function *function, uint64_t target)
{
    if (!function) {
        return;
    }
    if (source) {
        *array_push(&function->callers) = (struct edge){from, source, target};
    }
    function->pointed_to |= !source;
    if (!function->reached) {
        function->reached = true;
        function->parent = from;
        *array_push(&graph->reached) = function;
    }
}

/* Takes every version of the name, in the first file that has it. */
static void reach_symbol(struct program_graph *graph, struct function *from,
                         uint64_t source, const char *name)
{
    array_each(image, &graph->images) {
        const symbol_list *exports = &(*image)->exports;
        size_t low = 0;
        size_t high = exports->count;

        while (low < high) {
            size_t middle = (low + high) / 2;

            if (strcmp(exports->items[middle].name, name) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        for (; high < exports->count &&
               string_equal(exports->items[high].name, name);
             high++) {
            uint64_t address = exports->items[high].address;

            reach(graph, from, source, image_function(*image, address),
                  address);
        }
        if (high > low) {
            return;
        }
    }
}

static void reach_address(struct program_graph *graph,
                          const struct image *image, struct function *from,
                          uint64_t source, uint64_t address);

static void reach_through(struct program_graph *graph,
                          const struct image *image, struct function *from,
                          uint64_t source, uint64_t place)
{
    const struct slot *slot = image_slot(image, place);
    const struct area *area = image_area(image, place);

    if (slot && slot->symbol) {
        reach_symbol(graph, from, source, slot->symbol);
        return;
    }
    uint64_t address =
        slot ? slot->address : image_read(image, place, sizeof address);
    struct function *function = image_function(image, address);
    /* In a fixed program, a stub's address stands for an imported function. */
    if (function && !slot && area && area->pointers &&
        image_area(image, address)->stubs) {
        reach_address(graph, image, from, source, address);
        return;
    }
    /* A word that the loader does not touch may be a pointer only by chance. */
    if (function && (slot || (area && area->pointers && !image->bounded) ||
                     function->start == address)) {
        reach(graph, from, source, function, address);
    }
}

static void reach_address(struct program_graph *graph,
                          const struct image *image, struct function *from,
                          uint64_t source, uint64_t address)
{
    const struct area *area = image_area(image, address);
    struct body stub = {0};

    if (!area || !area->code) {
        return;
    }
    if (!area->stubs) {
        reach(graph, from, source, image_function(image, address), address);
        return;
    }
    decoder_read(&graph->decoder, image, address, address + STUB_BYTES, &stub);
    array_each(step, &stub.steps) {
        if (step->reference) {
            /* A damaged file could otherwise lead from stub to stub for ever.
             */
            if (image_slot(image, step->reference)) {
                reach_through(graph, image, from, source, step->reference);
            }
            break;
        }
    }
    free(stub.steps.items);
}

static void visit_step(struct program_graph *graph, struct function *function,
                       uint64_t end, const struct step *step)
{
    const struct area *area =
        step->reference ? image_area(function->image, step->reference) : NULL;
    bool transfers = step->flow == FLOW_CALL || step->flow == FLOW_JUMP;

    if (step->flow == FLOW_SYSCALL) {
        *array_push(&graph->sites) = (struct edge){function, step->address, 0};
    } else if (step->flow == FLOW_FOREIGN_SYSCALL &&
               function->image == graph->images.items[0] &&
               step[-(step->address > function->start)].spoiled != UINT32_MAX) {
        program_note_unresolved(graph,
                                "it makes 32-bit calls, which are not listed");
    }
    if (step->target &&
        (step->flow == FLOW_CALL || step->target < function->start ||
         step->target >= end)) {
        reach_address(graph, function->image, function, step->address,
                      step->target);
    }
    if (area && area->code) {
        reach_address(graph, function->image, function, 0, step->reference);
    } else if (area) {
        reach_through(graph, function->image, function,
                      transfers ? step->address : 0, step->reference);
    }
}

/* A switch's table holds offsets from its own start. One may be the only way
 * into the part of a function that the compiler set aside as cold. */
static void visit_tables(struct program_graph *graph, struct function *function,
                         const struct body *body)
{
    const struct image *image = function->image;

    array_each(step, &body->steps) {
        for (uint64_t i = 0; step->reference && i < CASE_LIMIT; i++) {
            int32_t offset = (int32_t)image_read(
                image, step->reference + i * sizeof offset, sizeof offset);
            uint64_t address = step->reference + (uint64_t)offset;
            struct function *part = image_function(image, address);

            if (!part || !offset) {
                break;
            }
            if (part != function && part->start == address) {
                reach(graph, function, 0, part, address);
            }
        }
    }
}

static void visit(struct program_graph *graph, struct function *function)
{
    uint64_t end = image_function_end(function);
    const struct step *last = NULL;
    struct body body = {0};
    bool switches = false;

    decoder_read(&graph->decoder, function->image, function->start, end, &body);
    array_each(step, &body.steps) {
        visit_step(graph, function, end, step);
        switches |=
            step->flow == FLOW_JUMP && !step->target && !step->reference;
        last = step->flow == FLOW_PADDING || step->spoiled == UINT32_MAX ? last
                                                                         : step;
    }
    if (switches) {
        visit_tables(graph, function, &body);
    }
    /* Hand-written code may run on into the next function. A final call is one
     * that does not return. */
    if (!last || last->flow == FLOW_NEXT || last->flow == FLOW_BRANCH ||
        (last->flow == FLOW_SYSCALL &&
         last == &body.steps.items[body.steps.count - 1])) {
        reach_address(graph, function->image, function,
                      last ? last->address : 0, end);
    }
    free(body.steps.items);
}

/* Without unwind tables or symbols, a function starts where a call points. */
static void find_functions(struct program_graph *graph, struct image *image)
{
    uint64_t code_size = 0;

    image_settle_functions(image);
    array_each(area, &image->areas) {
        code_size += area->code ? area->size : 0;
    }
    image->bounded = image->listed > code_size / BYTES_A_FUNCTION;
    if (image->bounded) {
        return;
    }
    array_each(area, &image->areas) {
        for (uint64_t at = 0; area->code && at < area->size;
             at += SWEEP_BYTES) {
            struct body body = {0};

            decoder_read(&graph->decoder, image, area->address + at,
                         area->address + at + SWEEP_BYTES, &body);
            array_each(step, &body.steps) {
                if (step->flow == FLOW_CALL && step->target) {
                    image_add_function(image, step->target, NULL);
                }
            }
            free(body.steps.items);
        }
    }
    image_settle_functions(image);
}

static void reach_from_data(struct program_graph *graph,
                            const struct image *image)
{
    array_each(area, &image->areas) {
        for (uint64_t at = -area->address % sizeof(uint64_t);
             area->pointers && at < area->size; at += sizeof(uint64_t)) {
            reach_through(graph, image, NULL, 0, area->address + at);
        }
    }
}

static void drain(struct program_graph *graph, size_t *visited)
{
    while (*visited < graph->reached.count) {
        progress_show("read %zu functions", *visited);
        visit(graph, graph->reached.items[(*visited)++]);
    }
}

/* The program's own roots go first, so that routes start there. */
void reach_all(struct program_graph *graph)
{
    const struct image *program = graph->images.items[0];
    size_t visited = 0;

    array_each(image, &graph->images) {
        find_functions(graph, *image);
    }
    array_each(each, &graph->images) {
        struct image *image = *each;

        if (image == program ||
            (program->interpreter && image->needed.list.count == 0 &&
             image->entry)) {
            reach(graph, NULL, 0, image_function(image, image->entry),
                  image->entry);
        }
        array_each(symbol, &image->exports) {
            /* Scanning a library means scanning all that it offers. */
            if (image == program && program->library) {
                reach(graph, NULL, 0, image_function(image, symbol->address),
                      symbol->address);
            }
        }
        drain(graph, &visited);
        for (size_t i = 0; i < COUNT_OF(image->hooks); i++) {
            reach_address(graph, image, NULL, 0, image->hooks[i]);
        }
        reach_from_data(graph, image);
        drain(graph, &visited);
        /* Go's linker drops dead code, and its method tables hold no pointers.
         */
        array_each(function, &image->functions) {
            if (!function->reached && words_contain(&image->traits, "go")) {
                reach(graph, NULL, 0, function, function->start);
                function->pointed_to = false;
            }
        }
    }
    for (size_t i = 0; i < COUNT_OF(loader_hooks); i++) {
        reach_symbol(graph, NULL, 0, loader_hooks[i]);
    }
    drain(graph, &visited);
}
