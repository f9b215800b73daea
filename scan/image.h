/* One ELF file, as the scan needs it. */
#pragma once

#include "lib/syscall/abi.h"
#include "lib/util/error.h"
#include "lib/util/strv.h"

#include <gelf.h>

/* A section that is loaded into memory. */
struct section {
    uint64_t address;
    uint64_t size;
    const uint8_t *bytes;
    bool code;
    bool plt;      /* jumps to imported functions */
    bool pointers; /* it may hold pointers that any code can follow */
};

struct symbol {
    const char *name;
    uint64_t address;
};

/* A word that the loader fills in: with the symbol's address if there is a
 * symbol, or else with the addend. */
struct reloc {
    uint64_t address;
    const char *symbol;
    uint64_t addend;
};

/* A function is taken to extend to the start of the next one. */
struct function {
    uint64_t start;
    const char *name; /* may be NULL */
    struct image *image;

    bool reached;
    bool address_taken;            /* so it has callers that cannot be listed */
    const struct function *parent; /* the one that first reached it */
    ARRAY(struct edge) callers;
    struct listing *listing; /* NULL until values.c needs it */
};

struct edge {
    struct function *from;
    uint64_t source;
    uint64_t target;
};

typedef ARRAY(struct symbol) symbol_list;

struct image {
    char *path;
    struct strbuf content;
    Elf *elf;
    enum abi abi;
    bool non_pie;      /* addresses appear as immediates */
    bool starts_known; /* tables list every function */
    size_t listed;     /* functions in .eh_frame or Go's table */
    bool library;      /* even a library may have an entry point */
    uint64_t entry;
    uint64_t init_fini[2];   /* DT_INIT and DT_FINI, or zero */
    const char *interpreter; /* these two may be NULL */
    const char *search_path;
    struct strset needed;
    bool imports_dlopen;
    bool imports_dlsym;
    strv traits;
    ARRAY(struct section) sections;
    symbol_list exports;              /* by name */
    ARRAY(struct reloc) relocs;       /* by address */
    ARRAY(struct function) functions; /* by start, once sorted */
};

/* Fills an empty image, which the caller releases even after a failure.
 * Gives -EFBIG for a file that is past a limit. */
int image_load(const char *path, struct image *image, struct error *error);
void image_done(struct image *image);

const struct section *image_section(const struct image *image,
                                    uint64_t address);
const struct reloc *image_reloc(const struct image *image, uint64_t address);
/* These return zero outside the section, or the file. */
uint64_t section_read(const struct section *section, uint64_t offset,
                      size_t size);
uint64_t image_read(const struct image *image, uint64_t address, size_t size);

void image_add_function(struct image *image, uint64_t start, const char *name);
/* Adds those that the unwind table or Go's own table lists. */
void image_add_listed_functions(struct image *image, const char *section_name,
                                const struct section *section);
void image_sort_functions(struct image *image);
/* These two need image_sort_functions first. The first returns NULL outside the
 * code. */
struct function *image_function(const struct image *image, uint64_t address);
uint64_t image_function_end(const struct function *function);
