/* A function may run if code that may run calls it or takes its address, or if
 * any loaded file's data points to it. */

#include "scan/program.h"

#include "lib/util/bisect.h"

#include <string.h>

enum {
    STUB_BYTES = 24,
    /* Code with unwind tables has far more functions than this for its size. */
    BYTES_PER_FUNCTION = 4096,
    CASE_LIMIT = 1024,
    SWEEP_BYTES = 1 << 16,
};

/* The loader looks these up by name, so nothing refers to them. */
static const char *const loader_hooks[] = {
    "__libc_early_init", "__dls2", "__dls2b", "__dls3", "malloc", "calloc",
    "realloc",           "free"};

/* Marks a function as reachable. source is the call or jump that leads to it,
 * or zero if its address is merely taken. */
static void reach(struct program_graph *graph, struct function *from,
                  uint64_t source, struct function *function, uint64_t target)
{
    if (!function) {
        return;
    }
    if (source) {
        *array_push(&function->callers) = (struct edge){from, source, target};
    }
    function->address_taken |= !source;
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
        size_t first =
            array_bisect(symbol, exports, strcmp(symbol->name, name) < 0);
        size_t at = first;

        for (;
             at < exports->count && string_equal(exports->items[at].name, name);
             at++) {
            uint64_t address = exports->items[at].address;

            reach(graph, from, source, image_function(*image, address),
                  address);
        }
        if (at > first) {
            return;
        }
    }
}

static void reach_address(struct program_graph *graph,
                          const struct image *image, struct function *from,
                          uint64_t source, uint64_t address);

/* Reaches the function that the pointer stored at this address points to. */
static void reach_pointee(struct program_graph *graph,
                          const struct image *image, struct function *from,
                          uint64_t source, uint64_t pointer)
{
    const struct reloc *reloc = image_reloc(image, pointer);
    const struct section *section = image_section(image, pointer);

    if (reloc && reloc->symbol) {
        reach_symbol(graph, from, source, reloc->symbol);
        return;
    }
    uint64_t address =
        reloc ? reloc->addend : image_read(image, pointer, sizeof address);
    struct function *function = image_function(image, address);
    /* Without PIE, a pointer to an imported function points to its PLT stub. */
    if (function && !reloc && section && section->pointers &&
        image_section(image, address)->plt) {
        reach_address(graph, image, from, source, address);
        return;
    }
    /* A word with no relocation may point into code by chance. It counts only
     * if it is a function's start, or if the starts are not all known. */
    if (function &&
        (reloc || (section && section->pointers && !image->starts_known) ||
         function->start == address)) {
        reach(graph, from, source, function, address);
    }
}

static void reach_address(struct program_graph *graph,
                          const struct image *image, struct function *from,
                          uint64_t source, uint64_t address)
{
    const struct section *section = image_section(image, address);
    AUTO_ARRAY insn_list stub = {0};

    if (!section || !section->code) {
        return;
    }
    if (!section->plt) {
        reach(graph, from, source, image_function(image, address), address);
        return;
    }
    decoder_read(&graph->decoder, image, address, address + STUB_BYTES, &stub);
    array_each(insn, &stub) {
        if (insn->reference) {
            /* In a damaged file, stubs could lead to one another for ever. */
            if (image_reloc(image, insn->reference)) {
                reach_pointee(graph, image, from, source, insn->reference);
            }
            break;
        }
    }
}

static void visit_insn(struct program_graph *graph, struct function *function,
                       uint64_t end, const struct insn *insn)
{
    const struct section *section =
        insn->reference ? image_section(function->image, insn->reference)
                        : NULL;
    bool transfers = insn->flow == FLOW_CALL || insn->flow == FLOW_JUMP;

    if (insn->flow == FLOW_SYSCALL) {
        *array_push(&graph->syscall_insns) =
            (struct edge){function, insn->address, 0};
    } else if (insn->flow == FLOW_FOREIGN_SYSCALL &&
               function->image == graph->images.items[0] &&
               insn[-(insn->address > function->start)].clobbered !=
                   UINT32_MAX) {
        program_note_unresolved(graph,
                                "it makes 32-bit calls, which are not listed");
    }
    if (insn->target &&
        (insn->flow == FLOW_CALL || insn->target < function->start ||
         insn->target >= end)) {
        reach_address(graph, function->image, function, insn->address,
                      insn->target);
    }
    if (section && section->code) {
        reach_address(graph, function->image, function, 0, insn->reference);
    } else if (section) {
        reach_pointee(graph, function->image, function,
                      transfers ? insn->address : 0, insn->reference);
    }
}

/* A switch's table holds offsets from its own start. One may be the only way
 * into the part of a function that the compiler set aside as cold. */
static void visit_jump_tables(struct program_graph *graph,
                              struct function *function, const insn_list *insns)
{
    const struct image *image = function->image;

    array_each(insn, insns) {
        for (uint64_t i = 0; insn->reference && i < CASE_LIMIT; i++) {
            int32_t offset = (int32_t)image_read(
                image, insn->reference + i * sizeof offset, sizeof offset);
            uint64_t address = insn->reference + (uint64_t)offset;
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
    const struct insn *last = NULL;
    AUTO_ARRAY insn_list insns = {0};
    bool switches = false;

    decoder_read(&graph->decoder, function->image, function->start, end,
                 &insns);
    array_each(insn, &insns) {
        visit_insn(graph, function, end, insn);
        switches |=
            insn->flow == FLOW_JUMP && !insn->target && !insn->reference;
        last = insn->flow == FLOW_PADDING || insn->clobbered == UINT32_MAX
                   ? last
                   : insn;
    }
    if (switches) {
        visit_jump_tables(graph, function, &insns);
    }
    /* Hand-written code may run on into the next function. A final call is one
     * that does not return. */
    if (!last || last->flow == FLOW_NEXT || last->flow == FLOW_BRANCH ||
        (last->flow == FLOW_SYSCALL && last == &insns.items[insns.count - 1])) {
        reach_address(graph, function->image, function,
                      last ? last->address : 0, end);
    }
}

/* Without unwind tables or symbols, a function starts where a call points. */
static void find_functions(struct program_graph *graph, struct image *image)
{
    uint64_t code_size = 0;

    image_sort_functions(image);
    array_each(section, &image->sections) {
        code_size += section->code ? section->size : 0;
    }
    image->starts_known = image->listed > code_size / BYTES_PER_FUNCTION;
    if (image->starts_known) {
        return;
    }
    array_each(section, &image->sections) {
        for (uint64_t at = 0; section->code && at < section->size;
             at += SWEEP_BYTES) {
            AUTO_ARRAY insn_list insns = {0};

            decoder_read(&graph->decoder, image, section->address + at,
                         section->address + at + SWEEP_BYTES, &insns);
            array_each(insn, &insns) {
                if (insn->flow == FLOW_CALL && insn->target) {
                    image_add_function(image, insn->target, NULL);
                }
            }
        }
    }
    image_sort_functions(image);
}

static void reach_from_data(struct program_graph *graph,
                            const struct image *image)
{
    array_each(section, &image->sections) {
        for (uint64_t at = -section->address % sizeof(uint64_t);
             section->pointers && at < section->size; at += sizeof(uint64_t)) {
            reach_pointee(graph, image, NULL, 0, section->address + at);
        }
    }
}

static void visit_reached(struct program_graph *graph, size_t *visited)
{
    while (*visited < graph->reached.count) {
        graph->progress("read %zu functions", *visited);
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
        visit_reached(graph, &visited);
        for (size_t i = 0; i < COUNT_OF(image->init_fini); i++) {
            reach_address(graph, image, NULL, 0, image->init_fini[i]);
        }
        reach_from_data(graph, image);
        visit_reached(graph, &visited);
        /* Go's linker drops dead code, and its method tables hold no pointers.
         */
        array_each(function, &image->functions) {
            if (!function->reached && strv_contains(&image->traits, "go")) {
                reach(graph, NULL, 0, function, function->start);
                function->address_taken = false;
            }
        }
    }
    for (size_t i = 0; i < COUNT_OF(loader_hooks); i++) {
        reach_symbol(graph, NULL, 0, loader_hooks[i]);
    }
    visit_reached(graph, &visited);
}
