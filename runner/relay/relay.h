/* The relay is the only way out of a private network. It is a process of its
 * own, with one thread inside that network and the rest outside. It listens on
 * each allowed host's inside address, connects to the real host, and copies
 * bytes. This is the supervisor's side of it. */
#pragma once

#include "process/event_log.h"
#include "runner/sandbox.h"

struct relay {
    pid_t pid; /* zero while there is none */
    int channel;
    struct event_log *log;
    notify_fn *notify;
    struct strset said;
};

/* The sandbox's init must exist, and not yet be released. It returns once the
 * relay is confined and listens. Call relay_stop even after a failure. */
int relay_start(struct relay *relay, const struct sandbox *sandbox, pid_t init,
                struct error *error);
/* Takes in one notice from the relay. Returns false once that has ended. */
bool relay_read(void *relay);
/* Gives it a moment to pass on what the tool sent last. */
void relay_drain(struct relay *relay);
void relay_stop(struct relay *relay);
