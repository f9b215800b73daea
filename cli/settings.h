/* The options that run and gen share, from --timeout to --env. */
#pragma once

#include "cli/cli.h"
#include "lib/profile/settings.h"

struct setting_options {
    const char *limits[LIMIT_COUNT];
    const char *directory;
    bool clears_environment;
    strv environment;
};

#define AUTO_SETTING_OPTIONS \
    CLEANUP(setting_options_done) struct setting_options

/* clang-format off */
#define SETTING_OPTIONS(given)                                                 \
    {"timeout", 0, OPTION_STRING, &(given)->limits[LIMIT_TIMEOUT], "SECONDS",  \
     .help = "end the tree after this long, with status 124"},                 \
    {"memory", 0, OPTION_STRING, &(given)->limits[LIMIT_MEMORY], "SIZE",       \
     .help = "limit the tree's memory, as to 500M"},                           \
    {"processes", 0, OPTION_STRING, &(given)->limits[LIMIT_PROCESSES], "N",    \
     .help = "limit its processes and threads"},                               \
    {"linger", 0, OPTION_STRING, &(given)->limits[LIMIT_LINGER], "SECONDS",    \
     .help = "kill what outlives the command by this long"},                   \
    {"chdir", 0, OPTION_STRING, &(given)->directory, "DIR",                    \
     .help = "start there, and make it $PWD"},                                 \
    {"clear-env", 0, OPTION_FLAG, &(given)->clears_environment,                \
     .help = "pass only PATH, HOME, TMPDIR, TERM and the locale"},             \
    {"env", 0, OPTION_LIST, &(given)->environment, "NAME[=VALUE]",             \
     .help = "pass or set this variable"}
/* clang-format on */

void setting_options_done(struct setting_options *given);
int setting_options_read(const struct setting_options *given,
                         struct settings *settings, struct error *error);
