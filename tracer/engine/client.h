/* Recognising the containers that an engine's client starts. They are not its
 * children, so snug learns their ids, and looks for those in the names of
 * cgroups. `docker run` and `podman run` give the id through --cidfile. */
#pragma once

#include "tracer/engine/compose.h"

struct client {
    char **command;          /* the client's argv, with snug's option added */
    char *option;            /* it follows `run` */
    struct compose *compose; /* NULL for any other client */

    char *directory;         /* temporary; it holds the id file */
    const char *id_paths[2]; /* snug's, and any that the command names */
    char *id;                /* NULL until the client has written it */
};

/* If the command has an engine start a container, returns the client's name. */
const char *client_find(char *const *command);

int client_open(struct client *client, char *const *command,
                struct error *error);
void client_done(struct client *client);

/* Takes in what the engine has said. Returns whether to call it again soon. */
bool client_poll(struct client *client, bool command_ended);
/* Whether the engine is about to say more. */
bool client_is_asking(const struct client *client);
enum ownership client_judge(struct client *client, const char *id);
/* How many of its own containers it has told the engine to start. */
size_t client_count_started(const struct client *client);
