#include "scan/image.h"

#include "lib/util/library.h"
#include "process/traits.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SECTION_LIMIT = 256 /* image_section searches them in turn */
};

const struct section *image_section(const struct image *image, uint64_t address)
{
    array_each(section, &image->sections) {
        if (address - section->address < section->size) {
            return section;
        }
    }
    return NULL;
}

uint64_t section_read(const struct section *section, uint64_t offset,
                      size_t size)
{
    uint64_t value = 0;

    if (offset < section->size && size <= section->size - offset) {
        memcpy(&value, section->bytes + offset, size);
    }
    return value;
}

uint64_t image_read(const struct image *image, uint64_t address, size_t size)
{
    const struct section *section = image_section(image, address);

    return section ? section_read(section, address - section->address, size)
                   : 0;
}

static int compare_relocs(const void *a, const void *b)
{
    return ORDER(((const struct reloc *)a)->address,
                 ((const struct reloc *)b)->address);
}

const struct reloc *image_reloc(const struct image *image, uint64_t address)
{
    return image->relocs.count
               ? bsearch(&(struct reloc){.address = address},
                         image->relocs.items, image->relocs.count,
                         sizeof(struct reloc), compare_relocs)
               : NULL;
}

static int compare_symbols(const void *a, const void *b)
{
    return strcmp(((const struct symbol *)a)->name,
                  ((const struct symbol *)b)->name);
}

static void read_symbols(struct image *image, Elf_Data *data,
                         const GElf_Shdr *header)
{
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name =
            elf_strptr(image->elf, header->sh_link, symbol.st_name);
        unsigned type = GELF_ST_TYPE(symbol.st_info);

        if (!name || !*name) {
            continue;
        }
        if (symbol.st_shndx == SHN_UNDEF) {
            image->imports_dlopen |=
                string_equal(name, "dlopen") || string_equal(name, "dlmopen");
            image->imports_dlsym |=
                string_equal(name, "dlsym") || string_equal(name, "dlvsym");
        } else if (type == STT_FUNC || type == STT_GNU_IFUNC ||
                   (type == STT_NOTYPE && header->sh_type == SHT_DYNSYM)) {
            image_add_function(image, symbol.st_value, name);
            if (header->sh_type == SHT_DYNSYM) {
                *array_push(&image->exports) =
                    (struct symbol){name, symbol.st_value};
            }
        }
    }
}

static void read_relocs(struct image *image, Elf_Data *data,
                        const GElf_Shdr *header)
{
    Elf_Scn *table = elf_getscn(image->elf, header->sh_link);
    GElf_Shdr table_header = {0};
    GElf_Rela entry;

    gelf_getshdr(table, &table_header);
    Elf_Data *symbols =
        table_header.sh_type == SHT_DYNSYM ? elf_getdata(table, NULL) : NULL;
    for (int i = 0; gelf_getrela(data, i, &entry); i++) {
        struct reloc reloc = {.address = entry.r_offset,
                              .addend = (uint64_t)entry.r_addend};
        GElf_Sym symbol;

        if (GELF_R_SYM(entry.r_info) &&
            gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol)) {
            reloc.symbol =
                elf_strptr(image->elf, table_header.sh_link, symbol.st_name);
        }
        *array_push(&image->relocs) = reloc;
    }
}

static void read_dynamic(struct image *image, Elf_Data *data,
                         const GElf_Shdr *header)
{
    GElf_Dyn entry;

    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        bool path = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
        const char *string =
            path || entry.d_tag == DT_NEEDED
                ? elf_strptr(image->elf, header->sh_link, entry.d_un.d_val)
                : NULL;

        if (string && path) {
            image->search_path = string;
        } else if (string) {
            strset_add(&image->needed, string);
        } else if (entry.d_tag == DT_INIT || entry.d_tag == DT_FINI) {
            image->init_fini[entry.d_tag == DT_FINI] = entry.d_un.d_ptr;
        }
        image->library |= entry.d_tag == DT_SONAME;
    }
}

static void add_section(struct image *image, const char *name,
                        const GElf_Shdr *header)
{
    bool code = header->sh_flags & SHF_EXECINSTR;
    struct section section = {
        header->sh_addr,
        header->sh_size,
        (const uint8_t *)image->content.data + header->sh_offset,
        code,
        code && (string_starts(name, ".plt") || string_equal(name, ".iplt")),
        !code && !string_starts(name, ".got") &&
            header->sh_type != SHT_DYNAMIC &&
            ((header->sh_flags & SHF_WRITE) ||
             (image->non_pie && string_equal(name, ".rodata")))};

    if (code) {
        image_add_function(image, section.address, NULL);
    }
    if (string_equal(name, ".interp") &&
        memchr(section.bytes, '\0', section.size)) {
        image->interpreter = (const char *)section.bytes;
    }
    image_add_listed_functions(image, name, &section);
    *array_push(&image->sections) = section;
}

static int read_sections(struct image *image)
{
    size_t shstrndx = 0;
    GElf_Shdr header;

    if (elf_getshdrstrndx(image->elf, &shstrndx) < 0) {
        return -EINVAL;
    }
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(image->elf, scn));) {
        if (!gelf_getshdr(scn, &header)) {
            return -EINVAL;
        }
        if (header.sh_type == SHT_NOBITS) {
            continue;
        }
        if (header.sh_offset > image->content.length ||
            header.sh_size > image->content.length - header.sh_offset ||
            header.sh_addr + header.sh_size < header.sh_addr) {
            return -EINVAL;
        }
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) {
            read_symbols(image, elf_getdata(scn, NULL), &header);
        } else if (header.sh_type == SHT_RELA &&
                   (header.sh_flags & SHF_ALLOC)) {
            read_relocs(image, elf_getdata(scn, NULL), &header);
        } else if (header.sh_type == SHT_DYNAMIC) {
            read_dynamic(image, elf_getdata(scn, NULL), &header);
        } else if (header.sh_flags & SHF_ALLOC) {
            if (image->sections.count == SECTION_LIMIT) {
                return -EFBIG;
            }
            add_section(image,
                        elf_strptr(image->elf, shstrndx, header.sh_name) ?: "",
                        &header);
        }
    }
    return 0;
}

static int read_content(const char *path, struct image *image,
                        struct error *error)
{
    const off_t limit = 1 << 30;
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (file < 0 || fstat(file, &status) < 0) {
        return error_system(error, "cannot read %s", path);
    }
    if (!S_ISREG(status.st_mode) || status.st_size > limit) {
        return error_set(error, S_ISREG(status.st_mode) ? EFBIG : EINVAL,
                         "%s: it is not a regular file of at most 1 GiB", path);
    }
    image->content.data = memory_zeroed((size_t)status.st_size + 1, 1);
    ssize_t length =
        pread(file, image->content.data, (size_t)status.st_size, 0);
    if (length < 0) {
        return error_system(error, "cannot read %s", path);
    }
    image->content.length = (size_t)length;
    traits_read(file, &image->traits);
    return 0;
}

static int reject(const char *path, const char *why, const char *remedy,
                  struct error *error)
{
    error_describe(error, 0, "%s: %s", path, why);
    error_advise(error, "%s", remedy);
    return -ENOEXEC;
}

int image_load(const char *path, struct image *image, struct error *error)
{
    static const char wanted[] = "give a 64-bit program for x86-64 or arm64";
    GElf_Ehdr header;

    image->path = string_copy(path);
    TRY(library_load(LIBRARY_ELF, error));
    TRY(read_content(path, image, error));
    if (string_starts(image->content.data, "#!")) {
        return reject(path, "it is a script",
                      "scan its interpreter, or trace it", error);
    }
    elf_version(EV_CURRENT);
    image->elf = elf_memory(image->content.data, image->content.length);
    if (elf_kind(image->elf) != ELF_K_ELF ||
        !gelf_getehdr(image->elf, &header)) {
        return reject(path, "it is not an ELF file", wanted, error);
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64)) {
        return reject(path, "it is for another architecture", wanted, error);
    }
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
        return reject(path, "it is not a linked program", wanted, error);
    }
    image->abi = header.e_machine == EM_X86_64 ? ABI_X86_64 : ABI_AARCH64;
    image->non_pie = header.e_type == ET_EXEC;
    image->entry = header.e_entry;
    int result = read_sections(image);
    if (result == -EFBIG) {
        return error_set(error, EFBIG,
                         "%s: it has more than %d loaded sections, which is "
                         "the scan's limit",
                         path, SECTION_LIMIT);
    }
    if (result < 0 || image->sections.count == 0) {
        return reject(path, "its section table is damaged or missing",
                      "scan the file as the linker wrote it", error);
    }
    image->library |=
        !image->entry || (image->needed.list.count && !image->interpreter);
    image_add_function(image, image->entry, NULL);
    array_sort(&image->exports, compare_symbols);
    array_sort(&image->relocs, compare_relocs);
    return 0;
}

void image_done(struct image *image)
{
    if (image->elf) {
        elf_end(image->elf);
    }
    free(image->path);
    strbuf_done(&image->content);
    strset_done(&image->needed);
    strv_done(&image->traits);
    free(image->sections.items);
    free(image->exports.items);
    free(image->relocs.items);
    free(image->functions.items);
    *image = (struct image){0};
}
