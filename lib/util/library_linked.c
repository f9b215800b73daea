/* Takes the place of library_loaded.c in a program that links the libraries. */
#include "lib/util/library.h"

int library_load(enum library library, struct error *error)
{
    (void)library;
    (void)error;
    return 0;
}
