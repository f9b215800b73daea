/* The files in rules/, as rules/README.md describes them. */
#pragma once

#include "lib/profile/profile.h"
#include "lib/util/error.h"

/* From the widest down. */
enum reach {
    REACH_CAPABILITY,
    REACH_SIBLING,
    REACH_OPTIONAL,
    REACH_HARMLESS,
};

/* It holds if any one of its parts does. */
struct trigger {
    strv facts;
    pattern_list patterns;
};

struct stanza {
    char *why;
    char *id; /* these two may be NULL */
    char *level;
    ARRAY(struct trigger) when;
    struct trigger unless;
    pattern_list subjects;
    uint32_t action;
    enum reach reach; /* in reach.rules */
    ARRAY(pattern_list) equivalents;
};

typedef ARRAY(struct stanza) stanza_list;

#define AUTO_STANZAS CLEANUP(stanzas_done) stanza_list

int stanzas_parse(const char *content, const char *name, stanza_list *stanzas,
                  struct error *error);
void stanzas_done(stanza_list *stanzas);

/* Whether a pattern in a trigger holds. It is asked of every one. */
typedef bool stanza_test_fn(const struct pattern *pattern, const void *context);

bool stanza_applies(const struct stanza *stanza, const strv *facts,
                    stanza_test_fn *test, const void *context);
