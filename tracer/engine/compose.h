/* Which containers belong to a compose project, and to which service.
 *
 * The engine's events give the project and service of each container that
 * starts. Compose alone knows which project its command means, so snug has it
 * list that project's containers. `run --rm` may remove its container before
 * then, so snug marks that one with a label. */
#pragma once

#include "lib/util/strv.h"
#include "tracer/engine/id.h"

struct compose;

/* The command's word at position `program` names compose, and the one at `verb`
 * its subcommand. Gives the option to put after `run`. */
int compose_create(char *const *command, size_t program, size_t verb,
                   struct compose **ret_compose, char **ret_run_option,
                   struct error *error);
/* Accepts NULL. */
void compose_destroy(struct compose *compose);

void compose_poll(struct compose *compose, bool command_ended);
/* Whether an answer is on its way. */
bool compose_is_asking(const struct compose *compose);
enum ownership compose_judge(const struct compose *compose, const char *id);
/* These two are for the project's own containers. */
const char *compose_service(const struct compose *compose, const char *id);
size_t compose_count_started(const struct compose *compose);
/* Why an answer is missing, or NULL. */
const char *compose_failure(const struct compose *compose);
