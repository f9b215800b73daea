#include "process/interpreter.h"

#include "process/proc.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Returns the file offset of the PT_INTERP string, or zero. It avoids libelf,
 * because snug run parses the tool's untrusted file here, unconfined. */
static uint64_t find_loader(int file)
{
    union {
        Elf32_Ehdr elf32;
        Elf64_Ehdr elf64;
    } header = {0};
    union {
        Elf32_Phdr elf32;
        Elf64_Phdr elf64;
    } segment = {0};

    if (pread(file, &header, sizeof header, 0) < SELFMAG ||
        memcmp(header.elf64.e_ident, ELFMAG, SELFMAG) != 0) {
        return 0;
    }
    bool is_64 = header.elf64.e_ident[EI_CLASS] == ELFCLASS64;
    size_t size = is_64 ? sizeof segment.elf64 : sizeof segment.elf32;
    uint64_t at = is_64 ? header.elf64.e_phoff : header.elf32.e_phoff;
    for (size_t left = is_64 ? header.elf64.e_phnum : header.elf32.e_phnum;
         left && pread(file, &segment, size, (off_t)at) == (ssize_t)size;
         left--, at += size) {
        if (segment.elf64.p_type == PT_INTERP) {
            return is_64 ? segment.elf64.p_offset : segment.elf32.p_offset;
        }
    }
    return 0;
}

char *interpreter_find(const char *path)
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
