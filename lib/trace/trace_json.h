/* The trace file, as snug-trace(5) describes it. */
#pragma once

#include "lib/trace/trace.h"
#include "lib/util/json_in.h"

enum {
    TRACE_FORMAT_VERSION = 2
};

#define TRACE_FORMAT_NAME "snug-trace"
#define TRACE_PURPOSE_NSCD "nscd-probe"

bool trace_recognise(json_object *document);
/* Fills an empty trace, which the caller releases even after a failure. */
int trace_read(json_object *document, const char *path, struct trace *trace,
               struct error *error);
void trace_write(const struct trace *trace, struct strbuf *out);

/* An event has these parts too: a call's abi, number, name and args, and the
 * values of the variables in file rules. */
int trace_read_key(const struct node *node, struct sighting_key *key,
                   struct error *error);
int trace_read_dirs(const struct node *node, struct base_dirs *dirs,
                    struct error *error);
json_object *trace_dirs_to_json(const struct base_dirs *dirs);
json_object *trace_args_to_json(const struct pattern *pattern);
