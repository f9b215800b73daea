/* From traces to a profile. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/trace/trace.h"

enum on_violation {
    ON_VIOLATION_KILL,
    ON_VIOLATION_ERRNO,
    ON_VIOLATION_LOG,
    ON_VIOLATION_COUNT,
};

extern const char *const on_violation_names[ON_VIOLATION_COUNT];

struct gen_request {
    struct trace trace;  /* every workload */
    struct trace events; /* what was denied or logged, which earns no margin */
    ARRAY(struct profile) profiles; /* flat allowlists */
    unsigned machines;    /* the machines of the inputs: a set of ABI_BIT */
    enum abi target;      /* the one machine wanted, or ABI_COUNT */
    bool one_machine;     /* the format cannot serve two */
    bool keeps_selectors; /* the format can say "includes" and "excludes" */
    strv allow_options;   /* as they were written */
    pattern_list allowed;
    pattern_list denied;
    struct access_set access_allowed;
    struct access_set access_denied;
    bool learns_hosts;
    bool stages;
    struct settings settings;       /* each replaces the inputs' */
    enum on_violation on_violation; /* the count, to follow the profiles */
    struct fit fit;
    enum runtime runtime;
    bool no_new_privileges;
    struct gen_options
        remembered; /* what the profile is to say of those three */
    char *unstaged; /* names a workload that does not say when it was ready */
    notify_fn *warn;
};

void gen_request_done(struct gen_request *request);
/* Each takes in one input. The first two empty the trace. */
int gen_add_trace(struct gen_request *request, struct trace *trace,
                  const char *path, struct error *error);
int gen_add_events(struct gen_request *request, struct trace *trace,
                   const char *path, struct error *error);
int gen_add_profile(struct gen_request *request, json_object *document,
                    const char *path, struct error *error);
/* Whether any input profile has a serving stage. */
bool gen_inherits_stages(const struct gen_request *request);
/* The options that made the input profiles, or the defaults if they differ. */
struct gen_options gen_inherit_options(const struct gen_request *request);
/* Fills an empty profile, and the plan that snug run would make of it. The
 * caller releases both even after a failure. */
int gen_fit(const struct gen_request *request, struct profile *profile,
            struct plan *plan, struct error *error);
