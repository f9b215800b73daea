/* Turning the addresses of one file into functions and source lines. Only a
 * short-lived process uses this, so nothing is released. */
#pragma once

#include "lib/trace/stack.h"
#include "process/stack_samples.h"

#include <elfutils/libdwfl.h>

struct symbols {
    const struct module_file *file;
    Dwfl_Module *module; /* NULL if the file cannot be read */
    struct lookup cache; /* the addresses named so far */
    struct lookup units; /* for scopes_find */
};

Dwfl *symbols_begin(void);
Dwfl_Module *symbols_report(Dwfl *dwfl, const struct module_file *file,
                            uint64_t bias);

/* Does nothing if symbols is open already. */
void symbols_open(struct symbols *symbols, const struct module_file *file);
/* What the loader added to the file's addresses. */
uint64_t symbols_bias(const struct symbols *symbols,
                      const struct mapping *mapping);
void symbols_add_frames(struct symbols *symbols, uint64_t address,
                        frame_list *frames);
