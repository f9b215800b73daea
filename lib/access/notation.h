/* File and network rules as people write them: "read:$PWD/src", "connect:443",
 * "bind:53/udp", "connect:8000-8099", "connect:example.com:443". */
#pragma once

#include "lib/access/set.h"
#include "lib/util/json_in.h"

/* These four return a new string. In an escaped path, a backslash or a byte
 * that is not printable UTF-8 is written \xNN. */
char *path_escape(const char *raw);
char *path_unescape(const char *escaped);
char *access_format(const struct access_rule *rule);
/* What follows the colon. */
char *access_format_target(const struct access_rule *rule);

/* Appends the rule, and leaves the sorting to the caller. A relative path goes
 * under $PWD. */
int access_parse(const char *given, struct access_set *set,
                 struct error *error);

enum access_list {
    ACCESS_RULES, /* a profile's */
    ACCESS_USES,  /* a trace's, which has more kinds */
};

int access_read_json(const struct node *node, enum access_list list,
                     struct access_set *set, struct error *error);
/* Whether version 1 of a profile or trace has no way to write some member. */
bool access_needs_version_2(const struct access_set *set);
json_object *access_to_json(const struct access_set *set);
