/* The kernel tells eBPF a script's name but not its file, and each program is
 * judged only once for each name. So a link that changes can make one pass for
 * another. This notices when that may have happened. */
#pragma once

#include "core/base/words.h"

#include <time.h>

struct script_watch {
    struct timespec start;
    struct word_set names;
    word_list targets; /* where each name led when it was first judged */
    struct word_set
        links;      /* that the names led through when they were judged */
    char *vanished; /* a name that was gone by then, and may have been a link */
};

void script_watch_start(struct script_watch *watch);
/* A name that is local is one that snug can see as the workload does. */
void script_watch_add(struct script_watch *watch, const char *name, bool local);
/* Returns a link that changed, or a name that leads elsewhere, or NULL. */
const char *script_watch_find_change(struct script_watch *watch);
void script_watch_done(struct script_watch *watch);
