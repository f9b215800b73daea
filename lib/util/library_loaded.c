#include "lib/util/library.h"
#include "lib/util/strbuf.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <gnu/lib-names.h>

#define QUOTE(word) #word
#define VERSIONED(file, version) file QUOTE(version)

/* A stub has the function's name and only jumps, so the compiler checks each
 * call against the library's header, as if the library were linked. */
#ifdef __x86_64__
#define JUMP(slot) "endbr64\njmp *" slot "(%rip)\n"
#else
#define JUMP(slot) \
    "bti c\nadrp x16, " slot "\nldr x16, [x16, :lo12:" slot "]\nbr x16\n"
#endif

#define FUNCTION(library, name)                                               \
    static void *slot_##name __attribute__((used));                           \
    __asm__(".pushsection .text\n.balign 4\n.globl " #name "\n.hidden " #name \
            "\n.type " #name ", %function\n" #name                            \
            ":\n" JUMP("slot_" #name) ".popsection");
#include "lib/util/library.def"
#undef FUNCTION

static const struct {
    enum library library;
    const char *name;
    void **slot;
} functions[] = {
#define FUNCTION(library, name) {LIBRARY_##library, #name, &slot_##name},
#include "lib/util/library.def"
};

static const struct {
    const char *file;
    const char *package;
} libraries[LIBRARY_COUNT] = {
    [LIBRARY_BPF] = {"libbpf.so.1", "libbpf 1"},
    [LIBRARY_CAPSTONE] = {VERSIONED("libcapstone.so.", CS_API_MAJOR),
                          VERSIONED("Capstone ", CS_API_MAJOR)},
    [LIBRARY_DW] = {"libdw.so.1", "libdw, from elfutils"},
    [LIBRARY_ELF] = {"libelf.so.1", "libelf, from elfutils"},
    [LIBRARY_RESOLV] = {LIBRESOLV_SO, "libresolv, from glibc"},
    [LIBRARY_SECCOMP] = {"libseccomp.so.2", "libseccomp"},
    [LIBRARY_SELINUX] = {"libselinux.so.1", "libselinux"},
    [LIBRARY_SEPOL] = {"libsepol.so.2", "libsepol 3.2 or later"},
    [LIBRARY_YAML] = {"libyaml-0.so.2", "libyaml"},
    [LIBRARY_Z] = {"libz.so.1", "zlib"},
};

static bool fill_slots(enum library library)
{
    void *handle = dlopen(libraries[library].file, RTLD_NOW);

    for (size_t i = 0; handle && i < COUNT_OF(functions); i++) {
        if (functions[i].library == library &&
            !(*functions[i].slot = dlsym(handle, functions[i].name))) {
            return false;
        }
    }
    return handle;
}

int library_load(enum library library, struct error *error)
{
    static bool tried[LIBRARY_COUNT];
    static char *failures[LIBRARY_COUNT];

    if (!TAKE(tried[library], true) && !fill_slots(library)) {
        failures[library] = string_copy(dlerror() ?: "it lacks a function");
    }
    if (!failures[library]) {
        return 0;
    }
    error_describe(error, 0, "cannot load %s: %s", libraries[library].file,
                   failures[library]);
    error_advise(error, "install %s", libraries[library].package);
    return -ELIBACC;
}

#ifdef __SANITIZE_ADDRESS__
/* LeakSanitizer guesses the size of a loaded library's thread-local block from
 * its address, and at some addresses crashes on the guess. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "intercept_tls_get_addr=0";
}
#endif
