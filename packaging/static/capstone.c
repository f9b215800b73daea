/* Replaces scan/capstone.c, since static.mk leaves out the other machines. */
#include "scan/capstone.h"

const char capstone_advice[] = "the static snug scans programs for its own "
                               "machine; use the ordinary build for others";
