#include "gen/settings_fit.h"

enum {
    SETTINGS_SHOWN = 8
};

static void keep_stricter(const struct settings *input,
                          struct settings *settings)
{
    struct settings stricter = *input;

    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        stricter.limits[limit].given =
            settings_limit(input, limit) < settings_limit(settings, limit);
    }
    settings_override(settings, &stricter);
}

/* Neither of two lists of variables is the stricter. */
static void warn_of_variables(const struct gen_request *request,
                              const struct settings *merged)
{
    AUTO_STRV uneven = {0};

    array_each(variable, &merged->environment) {
        array_each(input, &request->profiles) {
            const struct settings *own = &input->settings;

            if ((own->clears_environment || own->environment.count) &&
                !strv_contains(&own->environment, *variable) &&
                !strv_contains(&request->settings.environment, *variable)) {
                strv_add(&uneven, *variable);
            }
        }
    }
    strv_notify(request->warn, "the result passes on ", &uneven, SETTINGS_SHOWN,
                ", which not every input does");
}

int settings_fit(const struct gen_request *request, struct settings *settings,
                 struct error *error)
{
    array_each(input, &request->profiles) {
        const char *directory = input->settings.directory;

        if (directory && settings->directory && !request->settings.directory &&
            !string_equal(directory, settings->directory)) {
            error_describe(error, 0, "one input starts in %s, another in %s",
                           settings->directory, directory);
            error_advise(error, "choose with --chdir");
            return -EINVAL;
        }
        keep_stricter(&input->settings, settings);
    }
    settings_override(settings, &request->settings);
    warn_of_variables(request, settings);
    return 0;
}
