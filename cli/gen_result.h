/* What snug gen says of the profile that it has made. */
#pragma once

#include "cli/output.h"
#include "gen/formats/format.h"
#include "gen/gen.h"

/* Names whatever the format cannot hold. */
void gen_warn_of_format(const struct profile *profile,
                        const struct format_info *format);
void gen_say_result(const struct gen_request *request,
                    const struct profile *profile, const struct plan *plan,
                    const struct format_info *format,
                    const struct output *output);
