/* How snug run starts a tool, and how much it may use. A profile can store each
 * of these, and run and gen have an option for each but the last. */
#pragma once

#include "lib/util/json_in.h"

enum limit {
    LIMIT_TIMEOUT, /* milliseconds */
    LIMIT_LINGER,  /* milliseconds */
    LIMIT_MEMORY,  /* bytes */
    LIMIT_PROCESSES,
    LIMIT_COUNT,
};

/* The options' names, which are also the profile's keys. */
extern const char *const limit_names[LIMIT_COUNT];

#define LIMIT_NONE UINT64_MAX

struct settings {
    struct {
        bool given;
        uint64_t value; /* LIMIT_NONE lifts a profile's own */
    } limits[LIMIT_COUNT];
    char *directory; /* where to start; may be NULL */
    bool clears_environment;
    strv environment; /* NAME or NAME=VALUE, one for each name */
    /* The tool gets its own /tmp, /run and /dev and an empty home, and the rest
     * is read-only but for what write: rules name. */
    bool private_dirs;
};

#define SETTINGS_KEYS                                                       \
    "timeout", "linger", "memory", "processes", "chdir", "clearEnv", "env", \
        "privateDirs"

void settings_done(struct settings *settings);

/* These two read what people write, such as "1.5", "500M" or "none". */
int settings_parse_limit(struct settings *settings, enum limit limit,
                         const char *text, struct error *error);
int settings_parse_variable(struct settings *settings, const char *text,
                            struct error *error);

/* LIMIT_NONE if there is none. */
uint64_t settings_limit(const struct settings *settings, enum limit limit);
/* Returns a new string, which settings_parse_limit would read. */
char *limit_format(enum limit limit, uint64_t value);

/* Each that the second gives replaces the first's. */
void settings_override(struct settings *settings, const struct settings *over);
/* Adds each as an option would give it: "--memory 500M". */
void settings_list(const struct settings *settings, strv *options);

/* Both take the x-snug object. */
int settings_read(const struct node *node, struct settings *settings,
                  struct error *error);
void settings_write(const struct settings *settings, json_object *object);
