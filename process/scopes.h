/* Finding the function that holds an address, and the calls inlined there.
 * dwarf_getscopes would read the whole unit for each address, and Go's runtime
 * is a single unit. */
#pragma once

#include "lib/util/lookup.h"

#include <elfutils/libdw.h>

typedef ARRAY(Dwarf_Die) scope_list;

/* Lists the scopes from the outermost in. units keeps what was learnt of the
 * file's units, and starts empty. */
void scopes_find(struct lookup *units, Dwarf_Die *unit, Dwarf_Addr address,
                 scope_list *scopes);
