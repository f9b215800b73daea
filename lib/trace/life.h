/* How much of a server's life a workload showed. */
#pragma once

#include "lib/util/json_in.h"

struct life {
    bool listened; /* unless it did, the rest is false */
    bool ready;    /* some process became so */
    bool reloaded; /* some process was sent the usual signal for that */
    bool stopped;  /* the same */
};

void life_note_signal(struct life *life, int signal);
void life_merge(struct life *whole, const struct life *part);

/* These take the workload's object. */
int life_read(const struct node *workload, struct life *life,
              struct error *error);
void life_write(const struct life *life, json_object *workload);
