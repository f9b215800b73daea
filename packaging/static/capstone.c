/* Replaces scan/capstone.c, with a Capstone that is linked in. */
#include "scan/capstone.h"

#define LINKED(name) .name = name,

int capstone_load(struct capstone *ret_capstone, struct error *error)
{
    (void)error;
    *ret_capstone = (struct capstone){
        CAPSTONE_FUNCTIONS(LINKED).advice =
            "the static snug scans programs for its own machine; use the "
            "ordinary build for others"};
    return 0;
}
