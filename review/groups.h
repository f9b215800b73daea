/* Calls, grouped by the ability that they give. */
#pragma once

#include "lib/trace/trace.h"
#include "review/page.h"

struct groups {
    strv calls[CLASS_COUNT];
};

extern const struct column ability_columns[];

void groups_add(struct groups *groups, const struct pattern *pattern,
                const char *prefix);
/* Adds a row for each ability, and empties the groups. */
void groups_take(struct groups *groups, json_object *rows);
/* A sighting's prefix, such as "i386 ", as a new string. */
char *groups_describe_abi(const struct trace *trace,
                          const struct sighting *sighting);
