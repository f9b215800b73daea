/* Documents that hold a profile among other things. */
#pragma once

#include "lib/util/json_in.h"

enum wrapper {
    WRAPPER_NONE,
    WRAPPER_KUBERNETES, /* a resource, or a list of them */
    WRAPPER_OCI,        /* a bundle's config.json */
};

enum wrapper wrapper_of(json_object *document);
/* Visits the profile in the document, which may be the document itself. */
int wrapper_open(json_object *document, const char *path, notify_fn *warn,
                 node_visit_fn *visit, void *context, struct error *error);
/* Finds the one SeccompProfile in a resource, or in lists and arrays of them.
 */
int wrapper_find_resource(json_object *manifest, const char *path,
                          json_object **ret_resource, struct error *error);
