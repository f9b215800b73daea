/* The serving stage is fitted as the whole life is, from a part of the inputs.
 */
#pragma once

#include "gen/gen.h"

/* Fails if the inputs cannot give a stage, and warns of what they lack. */
int stages_check_inputs(const struct gen_request *request, struct error *error);

/* The request with only what happened while serving. It borrows the rest. */
struct gen_request stages_narrow_request(const struct gen_request *request);
void stages_request_done(struct gen_request *narrowed);

/* Leaves in the stage only what the whole life allows or refuses too, and
 * repeats the whole life's refusals there. */
void stages_align(struct profile *profile);
