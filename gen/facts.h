/* What the traces and the options say, for the triggers in rules/. */
#pragma once

#include "gen/gen.h"

/* The calls that the programs can make, as each of the ABIs spells them. */
void facts_list_imports(const struct trace *trace, unsigned abi_set,
                        pattern_list *imports);
void facts_gather(const struct gen_request *request, unsigned abi_set,
                  const pattern_list *imports, strv *facts);
