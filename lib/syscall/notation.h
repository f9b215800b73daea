/* Patterns as people write them: "socket(AF_INET, SOCK_STREAM, *)".
 *
 * The values stand for the call's filtered arguments, in order. "*", or a value
 * left off the end, is any value; "+FLAG" tests that flag and no other.
 */
#pragma once

#include "lib/syscall/pattern.h"
#include "lib/util/error.h"

/* Adds one pattern, or for a class such as "@network" one for each member. */
int notation_parse(const char *text, pattern_list *patterns,
                   struct error *error);
/* The same for several, with spaces between them. */
int notation_parse_list(const char *list, pattern_list *patterns,
                        struct error *error);

/* For a denial: the flags named match with any others beside them. */
void notation_ignore_other_flags(struct pattern *pattern);

void notation_format(const struct pattern *pattern, struct strbuf *out);
/* The condition on one argument: "AF_INET", "*", "arg0 < 38". */
void notation_format_condition(const struct pattern *pattern, unsigned index,
                               struct strbuf *out);
