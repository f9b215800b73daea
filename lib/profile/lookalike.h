/* Files that people take for a profile, and that snug does not read. */
#pragma once

#include "lib/util/error.h"

/* Fails if the text is one of them. Otherwise the error is left as it was. */
int lookalike_reject(const char *text, const char *path, struct error *error);
