#include "scan/capstone.h"

const char capstone_advice[] = "install a full build of Capstone";
