/* One ELF file, as the scan needs it. */
#pragma once

#include "core/base/error.h"
#include "core/base/words.h"
#include "core/syscall/abi.h"

#include <gelf.h>

struct area {
    uint64_t address;
    uint64_t size;
    const uint8_t *bytes;
    bool code;
    bool stubs;    /* jumps to imported functions */
    bool pointers; /* it may hold pointers that any code can follow */
};

struct symbol {
    const char *name;
    uint64_t address;
};

/* A word that the loader fills in: with a symbol, or else with the address. */
struct slot {
    uint64_t place;
    const char *symbol;
    uint64_t address;
};

/* The code from its start up to the next one's. */
struct function {
    uint64_t start;
    const char *name; /* may be NULL */
    struct image *image;

    bool reached;
    bool pointed_to; /* so it has callers that cannot be listed */
    const struct function *parent;
    ARRAY(struct edge) callers;
    struct listing *listing; /* made only once a value has been sought in it */
};

struct edge {
    struct function *from;
    uint64_t source;
    uint64_t target;
};

typedef ARRAY(struct symbol) symbol_list;

struct image {
    char *path;
    struct text content;
    Elf *elf;
    enum abi abi;
    bool fixed;   /* not position-independent, so addresses appear as numbers */
    bool bounded; /* the start of every function is known */
    size_t listed; /* by tables that leave no function out */
    bool library;  /* it may have an entry all the same */
    uint64_t entry;
    uint64_t hooks[2];       /* what the loader calls first and last, or zero */
    const char *interpreter; /* these two may be NULL */
    const char *search_path;
    struct word_set needed;
    bool opens_code; /* it imports dlopen */
    bool finds_code; /* it imports dlsym */
    word_list traits;
    ARRAY(struct area) areas;
    symbol_list exports;              /* by name */
    ARRAY(struct slot) slots;         /* by place */
    ARRAY(struct function) functions; /* by start, once settled */
};

/* Fills an empty image, which the caller releases even after a failure.
 * Gives -EFBIG for a file that is past a limit. */
int image_load(const char *path, struct image *image, struct error *error);
void image_done(struct image *image);

const struct area *image_area(const struct image *image, uint64_t address);
const struct slot *image_slot(const struct image *image, uint64_t place);
/* Returns zero outside the file. */
uint64_t image_read(const struct image *image, uint64_t address, size_t size);

void image_add_function(struct image *image, uint64_t start, const char *name);
/* Adds those that the unwind table or Go's own table lists. */
void image_add_listed_functions(struct image *image, const char *section,
                                const struct area *area);
void image_settle_functions(struct image *image);
/* These two need settled functions. The first returns NULL outside the code. */
struct function *image_function(const struct image *image, uint64_t address);
uint64_t image_function_end(const struct function *function);
