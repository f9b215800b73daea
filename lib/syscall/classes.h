/* The classes of calls that a rule can name, such as "@network". */
#pragma once

#include "lib/syscall/pattern.h"

/* A class of the table, less the values that make one of its calls dangerous.
 */
struct narrow_class {
    const char *name;
    const char *base;
    const char *lacks;
    /* These take the place of the base's calls that have filtered arguments. */
    const char *calls;
};

extern const struct narrow_class narrow_classes[];
extern const size_t narrow_class_count;

/* Adds the members of one of the table's classes, named without its "@". */
void class_list_members(const char *class, pattern_list *patterns);
/* Takes a name with its "@". Returns NULL if there is none. */
const struct narrow_class *class_find_narrower(const char *base);
