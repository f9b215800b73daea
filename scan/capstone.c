/* Capstone is loaded on first use, so that `snug run` does not pay for it. */
#include "scan/capstone.h"

#include <dlfcn.h>

#define QUOTE(word) #word
#define LIBRARY_NAME(version) "libcapstone.so." QUOTE(version)
#define FIND(name) .name = (__typeof__(name) *)dlsym(library, #name),

int capstone_load(struct capstone *ret_capstone, struct error *error)
{
    void *library = dlopen(LIBRARY_NAME(CS_API_MAJOR), RTLD_NOW);

    if (!library) {
        error_describe(error, 0, "cannot load the disassembler: %s", dlerror());
        error_advise(error, "install Capstone %d", CS_API_MAJOR);
        return -ENOENT;
    }
    *ret_capstone = (struct capstone){CAPSTONE_FUNCTIONS(FIND).advice =
                                          "install a full build of Capstone"};
    return 0;
}
