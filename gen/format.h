/* The forms in which a profile can be written. */
#pragma once

#include "core/base/error.h"
#include "core/profile/profile.h"

enum format {
    FORMAT_DOCKER,
    FORMAT_C,
    FORMAT_COUNT,
};

struct format_job {
    const struct profile *profile;
    notify_fn *warn; /* told of whatever the form cannot say */
    struct text *out;
};

typedef int format_fn(const struct format_job *job, struct error *error);

struct format_info {
    format_fn *write;
    bool for_containers; /* so it carries the runtime's needs */
};

extern const char *const format_names[FORMAT_COUNT];
extern const struct format_info formats[FORMAT_COUNT];

format_fn format_docker;
format_fn format_c;
