#include "gen/format.h"

const char *const format_names[FORMAT_COUNT] = {
    [FORMAT_DOCKER] = "docker",
    [FORMAT_C] = "c",
};

const struct format_info formats[FORMAT_COUNT] = {
    [FORMAT_DOCKER] = {format_docker, true},
    [FORMAT_C] = {format_c, false},
};
