/* Telling apart, and reading, the files that gen and check take. */
#pragma once

#include "lib/trace/trace.h"

enum input_kind {
    INPUT_PROFILE,
    INPUT_TRACE,  /* snug's own, or a log of strace's */
    INPUT_EVENTS, /* snug's own, or the kernel's records */
};

struct input {
    enum input_kind kind;
    json_object *document; /* of a profile, which is yet to be read */
    struct trace trace;    /* of the others */
    bool is_log;
};

#define AUTO_INPUT CLEANUP(input_done) struct input

/* Of a log, it keeps only that program's part, unless that is NULL. */
int input_load(const char *path, const char *only, struct input *input,
               struct error *error);
void input_done(struct input *input);
