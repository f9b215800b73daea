/* From traces to a profile. */
#pragma once

#include "core/profile/profile.h"
#include "core/trace/trace.h"

enum fit {
    FIT_EXACT,
    FIT_SAFE,
    FIT_PORTABLE,
    FIT_COUNT,
};

enum runtime {
    RUNTIME_ANY,
    RUNTIME_RUNC,
    RUNTIME_CRUN,
    RUNTIME_NONE,
    RUNTIME_COUNT,
};

extern const char *const fit_names[FIT_COUNT];
extern const char *const runtime_names[RUNTIME_COUNT];

struct gen_request {
    struct trace trace; /* every workload */
    enum fit fit;
    enum runtime runtime;
    bool no_new_privileges;
    notify_fn *warn;
};

void gen_request_done(struct gen_request *request);
/* Takes in one file. */
int gen_add_input(struct gen_request *request, const char *path,
                  struct error *error);
/* Fills an empty profile, which the caller releases even after a failure. */
int gen_fit(const struct gen_request *request, struct profile *profile,
            struct error *error);
