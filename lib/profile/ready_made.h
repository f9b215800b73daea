/* The profiles that are built into the binary, and the names that mean them. */
#pragma once

#include "lib/syscall/abi.h"
#include "lib/util/error.h"
#include "lib/util/strbuf.h"

struct ready_made {
    const char *name;
    const char *summary;
    enum abi machine;         /* the only one that it is for, or ABI_COUNT */
    const char *packed, *end; /* its file in profiles/, through gzip */
};

extern const struct ready_made ready_made[];
extern const size_t ready_made_count;

/* NULL unless it is exactly the name of one. */
const struct ready_made *ready_made_find(const char *name);
bool ready_made_is_foreign(const struct ready_made *profile);
/* Whether it is such a name, and no file has it. A directory is no file. */
bool ready_made_is_meant(const char *path);
/* The name that a path resembles, or NULL. */
const char *ready_made_suggest(const char *path);
int ready_made_unpack(const struct ready_made *profile, struct strbuf *out,
                      struct error *error);

/* Reads the file, or if there is none, the ready-made profile of that name. It
 * warns of a file that hides one. */
int ready_made_or_file(const char *path, notify_fn *warn, struct strbuf *out,
                       struct error *error);
