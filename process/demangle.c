#include "process/demangle.h"

#include "lib/util/strbuf.h"

/* Otherwise libiberty declares a basename that clashes with libc's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum {
    /* Back-references let a short symbol stand for gigabytes. */
    NAME_LIMIT = 16384
};

static void add_piece(const char *piece, size_t length, void *context)
{
    struct strbuf *name = context;

    if (name->length <= NAME_LIMIT) {
        strbuf_add_bytes(name, piece, length);
    }
}

char *demangle(const char *symbol)
{
    /* A legacy Rust symbol is also a valid C++ one, so Rust goes first. */
    static int (*const languages[])(const char *, int, demangle_callbackref,
                                    void *) = {rust_demangle_callback,
                                               cplus_demangle_v3_callback};

    for (size_t i = 0; symbol && i < COUNT_OF(languages); i++) {
        AUTO_STRBUF name = {0};

        if (languages[i](symbol, DMGL_NO_OPTS, add_piece, &name) &&
            name.length && name.length <= NAME_LIMIT) {
            return strbuf_take(&name);
        }
    }
    return NULL;
}
