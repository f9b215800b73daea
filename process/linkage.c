#include "process/linkage.h"

#include <gelf.h>

static void read_symbols(Elf *elf, Elf_Data *data, size_t names, strv *imports)
{
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = symbol.st_shndx == SHN_UNDEF
                               ? elf_strptr(elf, names, symbol.st_name)
                               : NULL;

        if (name && *name) {
            strv_push(imports, name);
        }
    }
}

static void read_needs(Elf *elf, Elf_Data *data, size_t names,
                       struct linkage *linkage)
{
    GElf_Dyn entry;

    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        if (entry.d_tag == DT_NEEDED) {
            const char *name = elf_strptr(elf, names, entry.d_un.d_val) ?: "";

            linkage->dynamic = true;
            linkage->musl |= string_equal(name, "libc.so") ||
                             string_starts(name, "libc.musl");
        }
    }
}

void linkage_read(int fd, struct linkage *linkage)
{
    GElf_Shdr header;

    elf_version(EV_CURRENT);
    /* Not mapped: a test suite may rewrite the file meanwhile. */
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    for (Elf_Scn *section = elf_nextscn(elf, NULL);
         section && gelf_getshdr(section, &header);
         section = elf_nextscn(elf, section)) {
        if (header.sh_type == SHT_DYNSYM) {
            read_symbols(elf, elf_getdata(section, NULL), header.sh_link,
                         &linkage->imports);
        } else if (header.sh_type == SHT_DYNAMIC) {
            read_needs(elf, elf_getdata(section, NULL), header.sh_link,
                       linkage);
        }
    }
    elf_end(elf);
}

void linkage_done(struct linkage *linkage)
{
    strv_done(&linkage->imports);
}
