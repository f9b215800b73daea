#pragma once

#include <capstone/capstone.h>

/* For a machine that this Capstone cannot read. */
extern const char capstone_advice[];
