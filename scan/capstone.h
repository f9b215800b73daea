/* The functions of Capstone that the scan calls. */
#pragma once

#include "lib/util/error.h"

#include <capstone/capstone.h>

#define CAPSTONE_FUNCTIONS(X) \
    X(cs_open)                \
    X(cs_option)              \
    X(cs_malloc) X(cs_disasm_iter) X(cs_regs_access) X(cs_free) X(cs_close)

struct capstone {
#define DECLARE(name) __typeof__(name) *name;
    CAPSTONE_FUNCTIONS(DECLARE)
#undef DECLARE
    const char *advice; /* for a machine that it cannot read */
};

int capstone_load(struct capstone *ret_capstone, struct error *error);
