#include "cli/settings.h"

void setting_options_done(struct setting_options *given)
{
    strv_done(&given->environment);
}

static int read_each(const struct setting_options *given,
                     struct settings *settings, struct error *error)
{
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        if (given->limits[limit]) {
            TRY(settings_parse_limit(settings, limit, given->limits[limit],
                                     error));
        }
    }
    array_each(variable, &given->environment) {
        TRY(settings_parse_variable(settings, *variable, error));
    }
    settings->directory = string_copy(given->directory);
    settings->clears_environment = given->clears_environment;
    return 0;
}

int setting_options_read(const struct setting_options *given,
                         struct settings *settings, struct error *error)
{
    struct error cause;

    /* Each message starts with the setting's name. */
    return read_each(given, settings, &cause) < 0
               ? error_set(error, EINVAL, "--%s", cause.message)
               : 0;
}
