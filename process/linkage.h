/* What an ELF file takes from its libraries. */
#pragma once

#include "lib/util/strv.h"

struct linkage {
    bool dynamic; /* it needs some library */
    bool musl;    /* one of them is musl */
    strv imports; /* its undefined symbols */
};

/* Leaves it empty for a file that is not ELF. The caller must have loaded
 * LIBRARY_ELF. */
void linkage_read(int fd, struct linkage *linkage);
void linkage_done(struct linkage *linkage);
