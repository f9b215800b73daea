#include "lib/profile/settings.h"

#include "lib/util/json_out.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    VARIABLE_LIMIT = 1024,
    KIBI = 1024,
};

const char *const limit_names[LIMIT_COUNT] = {
    [LIMIT_TIMEOUT] = "timeout",
    [LIMIT_LINGER] = "linger",
    [LIMIT_MEMORY] = "memory",
    [LIMIT_PROCESSES] = "processes",
};

static const struct {
    double scale;
    double least; /* after scaling */
    double most;
    const char *takes;
} forms[LIMIT_COUNT] = {
    [LIMIT_TIMEOUT] = {1000, 1, 2e9, "a number of seconds above zero"},
    [LIMIT_LINGER] = {1000, 0, 2e9, "a number of seconds"},
    [LIMIT_MEMORY] = {1, 1 << 20, 1e18,
                      "a size from 1M up, such as 500M or 2G"},
    [LIMIT_PROCESSES] = {1, 1, 4e6, "a whole number above zero"},
};

static const char size_units[] = "KMGT";

void settings_done(struct settings *settings)
{
    free(settings->directory);
    strv_done(&settings->environment);
    *settings = (struct settings){0};
}

/* Takes a unit such as M, MB or MiB off the text. All are powers of 1024. */
static double take_size_unit(char **text)
{
    const char *unit =
        **text ? strchr(size_units, toupper((unsigned char)**text)) : NULL;

    if (!unit) {
        return 1;
    }
    ++*text;
    *text += string_equal(*text, "iB") || strcasecmp(*text, "B") == 0
                 ? strlen(*text)
                 : 0;
    return (double)(1ULL << 10 * (unit - size_units + 1));
}

int settings_parse_limit(struct settings *settings, enum limit limit,
                         const char *text, struct error *error)
{
    const bool none = string_equal(text, "none");
    char *end = NULL;
    double value = strtod(text, &end) * forms[limit].scale;

    value *= limit == LIMIT_MEMORY ? take_size_unit(&end) : 1;
    if (!none &&
        (*end || end == text ||
         (limit == LIMIT_PROCESSES && text[strspn(text, "0123456789")]) ||
         !(value >= forms[limit].least && value <= forms[limit].most))) {
        return error_set(error, EINVAL, "%s takes %s, not '%s'",
                         limit_names[limit], forms[limit].takes, text);
    }
    settings->limits[limit].given = true;
    /* 1.001 is a little less than that as a double. */
    settings->limits[limit].value =
        none ? LIMIT_NONE : (uint64_t)(value + 0.01);
    return 0;
}

static void set_variable(struct settings *settings, const char *text)
{
    const size_t length = strcspn(text, "=");

    array_each(variable, &settings->environment) {
        if (strcspn(*variable, "=") == length &&
            strncmp(*variable, text, length) == 0) {
            free(TAKE(*variable, string_copy(text)));
            return;
        }
    }
    strv_push(&settings->environment, text);
}

int settings_parse_variable(struct settings *settings, const char *text,
                            struct error *error)
{
    if (!strcspn(text, "=") || strcspn(text, " \t\r\n*") < strcspn(text, "=")) {
        return error_set(error, EINVAL,
                         "env takes NAME or NAME=VALUE, not '%s'", text);
    }
    set_variable(settings, text);
    return 0;
}

uint64_t settings_limit(const struct settings *settings, enum limit limit)
{
    return settings->limits[limit].given ? settings->limits[limit].value
                                         : LIMIT_NONE;
}

char *limit_format(enum limit limit, uint64_t value)
{
    int units = 0;

    if (value == LIMIT_NONE) {
        return string_copy("none");
    }
    if (limit != LIMIT_MEMORY) {
        return string_format("%.10g", (double)value / forms[limit].scale);
    }
    for (; size_units[units] && value % KIBI == 0; units++) {
        value /= KIBI;
    }
    return string_format("%" PRIu64 "%.*s", value, units > 0,
                         size_units + units - (units > 0));
}

void settings_override(struct settings *settings, const struct settings *over)
{
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        if (over->limits[limit].given) {
            settings->limits[limit] = over->limits[limit];
        }
    }
    if (over->directory) {
        free(TAKE(settings->directory, string_copy(over->directory)));
    }
    array_each(variable, &over->environment) {
        set_variable(settings, *variable);
    }
    settings->clears_environment |= over->clears_environment;
    settings->private_dirs |= over->private_dirs;
}

void settings_list(const struct settings *settings, strv *options)
{
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const uint64_t value = settings_limit(settings, limit);
        AUTO_FREE char *text = limit_format(limit, value);

        if (value != LIMIT_NONE) {
            *array_push(options) =
                string_format("--%s %s", limit_names[limit], text);
        }
    }
    if (settings->directory) {
        *array_push(options) = string_format("--chdir %s", settings->directory);
    }
    if (settings->clears_environment) {
        strv_push(options, "--clear-env");
    }
    array_each(variable, &settings->environment) {
        *array_push(options) = string_format("--env %s", *variable);
    }
    if (settings->private_dirs) {
        strv_push(options, "private directories");
    }
}

static int locate(const struct node *node, int result, struct error *error)
{
    AUTO_STRBUF location = {0};

    if (result < 0) {
        node_location(node, &location);
        error_prefix(error, "%s", location.data);
    }
    return result;
}

static int read_variable(const struct node *node, void *settings,
                         struct error *error)
{
    const char *text = NULL;

    TRY(node_string(node, &text, error));
    return locate(node, settings_parse_variable(settings, text, error), error);
}

int settings_read(const struct node *node, struct settings *settings,
                  struct error *error)
{
    const struct node directory = node_member(node, "chdir");
    const char *path = NULL;

    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const struct node member = node_member(node, limit_names[limit]);
        const char *text = json_object_get_string(member.value);

        TRY(locate(&member,
                   text ? settings_parse_limit(settings, limit, text, error)
                        : 0,
                   error));
    }
    TRY(directory.value ? node_string(&directory, &path, error) : 0);
    settings->directory = string_copy(path);
    TRY(node_flag(MEMBER(node, "clearEnv"), &settings->clears_environment,
                  error));
    TRY(node_flag(MEMBER(node, "privateDirs"), &settings->private_dirs, error));
    return node_each(MEMBER(node, "env"), VARIABLE_LIMIT, read_variable,
                     settings, error);
}

void settings_write(const struct settings *settings, json_object *object)
{
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const uint64_t value = settings_limit(settings, limit);
        AUTO_FREE char *text = limit_format(limit, value);

        if (value != LIMIT_NONE) {
            json_set(object, limit_names[limit],
                     limit == LIMIT_MEMORY
                         ? json_new_string(text)
                         : memory_checked(json_object_new_double_s(
                               strtod(text, NULL), text)));
        }
    }
    if (settings->directory) {
        json_set(object, "chdir", json_new_string(settings->directory));
    }
    if (settings->clears_environment) {
        json_set(object, "clearEnv", json_new_flag(true));
    }
    if (settings->environment.count) {
        json_set(object, "env", json_new_strv(&settings->environment));
    }
    if (settings->private_dirs) {
        json_set(object, "privateDirs", json_new_flag(true));
    }
}
