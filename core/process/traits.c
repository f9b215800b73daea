#include "core/process/traits.h"

#include "core/process/proc.h"

#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum place {
    IN_INTERPRETER, /* anywhere in the loader's path */
    IN_CONSTANTS,   /* anywhere in .rodata */
    IN_LIBRARY,     /* these three match the start of a name */
    IN_SYMBOL,
    IN_SECTION,
};

static const struct {
    const char *trait;
    enum place place;
    const char *mark;
} marks[] = {
    {"glibc", IN_INTERPRETER, "/ld-linux"},
    {"glibc", IN_SECTION, ".note.ABI-tag"},
    {"musl", IN_INTERPRETER, "/ld-musl"},
    {"go", IN_SECTION, ".go.buildinfo"},
    {"go", IN_SECTION, ".gopclntab"},
    {"rust", IN_CONSTANTS, "RUST_BACKTRACE"},
    {"cpython", IN_SYMBOL, "Py_BytesMain"},
    {"cpython", IN_LIBRARY, "libpython3"},
    {"v8", IN_SYMBOL, "_ZN2v87Isolate"},
    {"v8", IN_LIBRARY, "libnode."},
    {"jvm", IN_LIBRARY, "libjli."},
    {"jvm", IN_LIBRARY, "libjvm."},
    {"threads", IN_SYMBOL, "pthread_create"},
    {"threads", IN_SYMBOL, "thrd_create"},
    {"threads", IN_SYMBOL, "_ZNSt6thread15_M_start_thread"},
    {"threads", IN_LIBRARY, "libgomp."},
    {"nss", IN_SYMBOL, "getpwuid"},
    {"nss", IN_SYMBOL, "getpwnam"},
    {"nss", IN_SYMBOL, "getgrgid"},
    {"nss", IN_SYMBOL, "getgrnam"},
};

bool traits_is_known(const char *trait)
{
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (string_equal(marks[i].trait, trait)) {
            return true;
        }
    }
    return false;
}

static void match_name(enum place place, const char *name, word_list *traits)
{
    for (size_t i = 0; name && i < COUNT_OF(marks); i++) {
        if (marks[i].place == place && marks[i].mark[0] == name[0] &&
            string_starts(name, marks[i].mark)) {
            words_add(traits, marks[i].trait);
        }
    }
}

static void match_bytes(enum place place, const Elf_Data *data,
                        word_list *traits)
{
    for (size_t i = 0; data && data->d_buf && i < COUNT_OF(marks); i++) {
        if (marks[i].place == place &&
            memmem(data->d_buf, data->d_size, marks[i].mark,
                   strlen(marks[i].mark))) {
            words_add(traits, marks[i].trait);
        }
    }
}

static void read_section(Elf *elf, Elf_Scn *section, size_t names,
                         word_list *traits)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    GElf_Dyn entry;

    if (!gelf_getshdr(section, &header)) {
        return;
    }
    const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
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

void traits_read(int descriptor, word_list *traits)
{
    size_t names = 0;

    elf_version(EV_CURRENT);
    /* Not mapped: a test suite may rewrite the file meanwhile. */
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    if (elf && elf_getshdrstrndx(elf, &names) == 0) {
        for (Elf_Scn *section = elf_nextscn(elf, NULL); section;
             section = elf_nextscn(elf, section)) {
            read_section(elf, section, names, traits);
        }
    }
    elf_end(elf);
    words_sort(traits);
}

/* Without libelf, since snug run asks this, unconfined, of a tool's file.
 * Returns the offset of the loader's name, or zero. */
static uint64_t find_loader(int file)
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header = {0};
    union {
        Elf32_Phdr narrow;
        Elf64_Phdr wide;
    } segment = {0};

    if (pread(file, &header, sizeof header, 0) < SELFMAG ||
        memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0) {
        return 0;
    }
    bool wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
    size_t size = wide ? sizeof segment.wide : sizeof segment.narrow;
    uint64_t at = wide ? header.wide.e_phoff : header.narrow.e_phoff;
    for (size_t left = wide ? header.wide.e_phnum : header.narrow.e_phnum;
         left && pread(file, &segment, size, (off_t)at) == (ssize_t)size;
         left--, at += size) {
        if (segment.wide.p_type == PT_INTERP) {
            return wide ? segment.wide.p_offset : segment.narrow.p_offset;
        }
    }
    return 0;
}

char *traits_find_interpreter(const char *path)
{
    AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
    AUTO_CLOSE int file = proc_reopen_regular(handle);
    char start[PATH_MAX] = "";

    if (file < 0 || pread(file, start, sizeof start - 1, 0) < 0) {
        return NULL;
    }
    if (string_starts(start, "#!")) {
        const char *name = start + 2 + strspn(start + 2, " \t");

        return string_format("%.*s", (int)strcspn(name, " \t\n"), name);
    }
    uint64_t offset = find_loader(file);
    return offset && pread(file, start, sizeof start - 1, (off_t)offset) > 0
               ? string_copy(start)
               : NULL;
}
