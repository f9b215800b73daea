/* One distinct denial, as snug-events(5) describes it. */
#pragma once

#include "lib/access/set.h"
#include "process/violation.h"

#include <time.h>

#define EVENT_FORMAT_NAME "snug-event"

enum {
    EVENT_FORMAT_VERSION = 1
};

struct event {
    struct violation violation; /* as it was first seen */
    struct timespec time;
    uint32_t action; /* what became of the call */
    uint64_t count;
    bool full; /* later denials of its kind only add to its count */
    struct pattern pattern; /* the call, as a trace would hold it */

    /* For a file, port or socket. Otherwise the rule is NULL. */
    char *rule;
    struct access_set uses;
    const struct base_dirs *dirs;

    /* For a host that was refused; else NULL. The relay does not know which
     * task asked, so in its events the violation holds only the reason. */
    char *host;
    uint16_t port; /* zero for a lookup */
};

typedef ARRAY(struct event) event_list;

void event_done(struct event *event);
/* Adds the keys that a report and a line share. */
void event_to_json(const struct event *event, json_object *object);
void event_write_line(const struct event *event, struct strbuf *out);
