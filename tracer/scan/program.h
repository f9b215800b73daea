/* A program with its libraries, and the stages that work on it. */
#pragma once

#include "tracer/scan/decode.h"
#include "tracer/scan/scan.h"

struct program_graph {
    ARRAY(struct image *) images; /* in the loader's order, the program first */
    struct decoder decoder;
    ARRAY(struct function *) reached; /* nearest to the program's entry first */
    ARRAY(struct edge) sites;         /* the source is a syscall instruction */
    struct word_set unresolved;       /* it goes to the scan at the end */
    struct scan *scan;
};

/* Loads the program and all that it needs. */
int libraries_load(struct program_graph *graph, const char *path,
                   struct error *error);
/* Marks each function that may run, with its callers, and lists the sites. */
void reach_all(struct program_graph *graph);
/* Finds which numbers can arrive at the sites. */
void values_resolve(struct program_graph *graph);

/* "main", or "mytool+0x11a0". */
void program_name_function(const struct function *function, struct text *out);
void program_note_unresolved(struct program_graph *graph, const char *format,
                             ...) PRINTF_LIKE(2);
/* The function is where the number was chosen. */
void program_note_call(struct program_graph *graph, uint32_t number,
                       const struct function *function);
