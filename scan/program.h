/* A program with its libraries, and the stages that work on it. */
#pragma once

#include "scan/decode.h"
#include "scan/scan.h"

struct program_graph {
    ARRAY(struct image *) images; /* in the loader's order, the program first */
    struct decoder decoder;
    ARRAY(struct function *) reached; /* nearest to the program's entry first */
    ARRAY(struct edge) syscall_insns; /* each has a source, and no target */
    struct strset unresolved;         /* becomes scan->unresolved */
    struct scan *scan;
    notify_fn *progress;
};

/* Loads all that the first image needs. */
void libraries_load(struct program_graph *graph);
/* Marks each function that may run, with its callers, and lists the syscall
 * instructions. */
void reach_all(struct program_graph *graph);
/* Finds which syscall numbers can reach those instructions. */
void values_resolve(struct program_graph *graph);

/* "main", or "mytool+0x11a0". */
void program_name_function(const struct function *function, struct strbuf *out);
void program_note_unresolved(struct program_graph *graph, const char *format,
                             ...) PRINTF_LIKE(2);
/* Records a reachable syscall. The function is the one that sets its number. */
void program_note_call(struct program_graph *graph, uint32_t number,
                       const struct function *function);
