#include "process/traits.h"

#include "lib/trace/trait.h"

#include <gelf.h>
#include <string.h>

enum elf_part {
    IN_INTERPRETER, /* anywhere in the loader's path */
    IN_CONSTANTS,   /* anywhere in .rodata */
    IN_LIBRARY,     /* these three match the start of a name */
    IN_SYMBOL,
    IN_SECTION,
};

static const struct {
    enum trait trait;
    enum elf_part part;
    const char *text;
} signatures[] = {
    {TRAIT_GLIBC, IN_INTERPRETER, "/ld-linux"},
    {TRAIT_GLIBC, IN_SECTION, ".note.ABI-tag"},
    {TRAIT_MUSL, IN_INTERPRETER, "/ld-musl"},
    {TRAIT_GO, IN_SECTION, ".go.buildinfo"},
    {TRAIT_GO, IN_SECTION, ".gopclntab"},
    {TRAIT_RUST, IN_CONSTANTS, "RUST_BACKTRACE"},
    {TRAIT_CPYTHON, IN_SYMBOL, "Py_BytesMain"},
    {TRAIT_CPYTHON, IN_LIBRARY, "libpython3"},
    {TRAIT_V8, IN_SYMBOL, "_ZN2v87Isolate"},
    {TRAIT_V8, IN_LIBRARY, "libnode."},
    {TRAIT_JVM, IN_LIBRARY, "libjli."},
    {TRAIT_JVM, IN_LIBRARY, "libjvm."},
    {TRAIT_THREADS, IN_SYMBOL, "pthread_create"},
    {TRAIT_THREADS, IN_SYMBOL, "thrd_create"},
    {TRAIT_THREADS, IN_SYMBOL, "_ZNSt6thread15_M_start_thread"},
    {TRAIT_THREADS, IN_LIBRARY, "libgomp."},
    {TRAIT_NSS, IN_SYMBOL, "getpwuid"},
    {TRAIT_NSS, IN_SYMBOL, "getpwnam"},
    {TRAIT_NSS, IN_SYMBOL, "getgrgid"},
    {TRAIT_NSS, IN_SYMBOL, "getgrnam"},
};

static void match_name(enum elf_part part, const char *name, strv *traits)
{
    for (size_t i = 0; name && i < COUNT_OF(signatures); i++) {
        if (signatures[i].part == part && signatures[i].text[0] == name[0] &&
            string_starts(name, signatures[i].text)) {
            strv_add(traits, trait_names[signatures[i].trait]);
        }
    }
}

static void match_bytes(enum elf_part part, const Elf_Data *data, strv *traits)
{
    for (size_t i = 0; data && data->d_buf && i < COUNT_OF(signatures); i++) {
        if (signatures[i].part == part &&
            memmem(data->d_buf, data->d_size, signatures[i].text,
                   strlen(signatures[i].text))) {
            strv_add(traits, trait_names[signatures[i].trait]);
        }
    }
}

static void read_section(Elf *elf, Elf_Scn *section, size_t shstrndx,
                         strv *traits)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    GElf_Dyn entry;

    if (!gelf_getshdr(section, &header)) {
        return;
    }
    const char *name = elf_strptr(elf, shstrndx, header.sh_name) ?: "";
    match_name(IN_SECTION, name, traits);
    if (string_equal(name, ".interp")) {
        match_bytes(IN_INTERPRETER, elf_getdata(section, NULL), traits);
    } else if (string_equal(name, ".rodata")) {
        match_bytes(IN_CONSTANTS, elf_getdata(section, NULL), traits);
    } else if (header.sh_type == SHT_DYNSYM) {
        Elf_Data *data = elf_getdata(section, NULL);

        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            match_name(IN_SYMBOL,
                       elf_strptr(elf, header.sh_link, symbol.st_name), traits);
        }
    } else if (header.sh_type == SHT_DYNAMIC) {
        Elf_Data *data = elf_getdata(section, NULL);

        for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
            if (entry.d_tag == DT_NEEDED) {
                match_name(IN_LIBRARY,
                           elf_strptr(elf, header.sh_link, entry.d_un.d_val),
                           traits);
            }
        }
    }
}

void traits_read(int fd, strv *traits)
{
    size_t shstrndx = 0;

    elf_version(EV_CURRENT);
    /* Not mapped: a test suite may rewrite the file meanwhile. */
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    if (elf && elf_getshdrstrndx(elf, &shstrndx) == 0) {
        for (Elf_Scn *section = elf_nextscn(elf, NULL); section;
             section = elf_nextscn(elf, section)) {
            read_section(elf, section, shstrndx, traits);
        }
    }
    elf_end(elf);
    strv_sort(traits);
}
