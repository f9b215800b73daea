/* A trait is a libc, runtime or feature that a traced program has. The margin's
 * rules are conditional on traits. */
#pragma once

#include <stdbool.h>

enum trait {
    TRAIT_GLIBC,
    TRAIT_MUSL,
    TRAIT_GO,
    TRAIT_RUST,
    TRAIT_CPYTHON,
    TRAIT_V8,
    TRAIT_JVM,
    TRAIT_THREADS,
    TRAIT_NSS,
    TRAIT_COUNT,
};

extern const char *const trait_names[TRAIT_COUNT];

bool trait_is_known(const char *name);
