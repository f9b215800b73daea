#include "lib/trace/trait.h"

#include "lib/util/strbuf.h"

const char *const trait_names[TRAIT_COUNT] = {
    [TRAIT_GLIBC] = "glibc", [TRAIT_MUSL] = "musl",       [TRAIT_GO] = "go",
    [TRAIT_RUST] = "rust",   [TRAIT_CPYTHON] = "cpython", [TRAIT_V8] = "v8",
    [TRAIT_JVM] = "jvm",     [TRAIT_THREADS] = "threads", [TRAIT_NSS] = "nss",
};

bool trait_is_known(const char *name)
{
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        if (string_equal(trait_names[i], name)) {
            return true;
        }
    }
    return false;
}
