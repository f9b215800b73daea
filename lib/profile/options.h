/* The options of gen that a profile remembers, so that mending keeps them. */
#pragma once

#include "lib/util/json_in.h"

/* It stands beside x-snug and not in it, so that an older snug ignores it. */
#define GEN_OPTIONS_KEY "x-snug-options"

/* With none of these, the fit is the one called safe. */
struct fit {
    bool exact;
    bool broad;
    bool portable;
};

enum runtime {
    RUNTIME_ANY,
    RUNTIME_RUNC,
    RUNTIME_CRUN,
    RUNTIME_GVISOR,
    RUNTIME_NONE,
    RUNTIME_COUNT,
};

extern const char *const runtime_names[RUNTIME_COUNT];

/* Zeroed, they are gen's defaults. */
struct gen_options {
    struct fit fit;
    enum runtime runtime;
    bool no_new_privileges;
};

/* Reads a list such as "broad,portable". */
int fit_parse(const char *list, struct fit *ret_fit, struct error *error);
const char *fit_name(struct fit fit);

/* Adds those that are not defaults, each after a space: " --fit exact". */
void gen_options_format(const struct gen_options *options, struct strbuf *out);
int gen_options_read(const struct node *node, struct gen_options *options,
                     struct error *error);
/* Returns NULL for the defaults. */
json_object *gen_options_to_json(const struct gen_options *options);
