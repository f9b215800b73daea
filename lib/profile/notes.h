/* Telling a note under a key of its own from a rule under a misspelt one. */
#pragma once

#include "lib/util/json_in.h"

enum notes {
    NOTES_ANY,    /* any key that is unlike the known ones */
    NOTES_MARKED, /* only a key such as "note" or "_why" */
};

/* Like node_object, but passes over extensions, and warns of notes. */
int notes_check_keys(const struct node *object, const char *const *keys,
                     enum notes allowed, notify_fn *warn, struct error *error);
