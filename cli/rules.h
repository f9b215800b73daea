/* The rules given with --allow and --deny. */
#pragma once

#include "lib/access/set.h"
#include "lib/syscall/notation.h"

/* Parses what was given with --allow or --deny. */
int cli_parse_rules(const char *option, const strv *rules,
                    pattern_list *patterns, struct access_set *access,
                    struct error *error);
