#include "tracer/scan/image.h"

#include "core/process/traits.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    AREA_LIMIT = 256 /* image_area reads them all */
};

const struct area *image_area(const struct image *image, uint64_t address)
{
    array_each(area, &image->areas) {
        if (address - area->address < area->size) {
            return area;
        }
    }
    return NULL;
}

uint64_t image_read(const struct image *image, uint64_t address, size_t size)
{
    const struct area *area = image_area(image, address);
    uint64_t value = 0;

    if (area && size <= area->size - (address - area->address)) {
        memcpy(&value, area->bytes + (address - area->address), size);
    }
    return value;
}

static int compare_slots(const void *a, const void *b)
{
    return ORDER(((const struct slot *)a)->place,
                 ((const struct slot *)b)->place);
}

const struct slot *image_slot(const struct image *image, uint64_t place)
{
    return image->slots.count
               ? bsearch(&(struct slot){.place = place}, image->slots.items,
                         image->slots.count, sizeof(struct slot), compare_slots)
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
            image->opens_code |=
                string_equal(name, "dlopen") || string_equal(name, "dlmopen");
            image->finds_code |=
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

static void read_slots(struct image *image, Elf_Data *data,
                       const GElf_Shdr *header)
{
    Elf_Scn *table = elf_getscn(image->elf, header->sh_link);
    GElf_Shdr about = {0};
    GElf_Rela entry;

    gelf_getshdr(table, &about);
    Elf_Data *symbols =
        about.sh_type == SHT_DYNSYM ? elf_getdata(table, NULL) : NULL;
    for (int i = 0; gelf_getrela(data, i, &entry); i++) {
        struct slot slot = {entry.r_offset, NULL, (uint64_t)entry.r_addend};
        GElf_Sym symbol;

        if (GELF_R_SYM(entry.r_info) &&
            gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol)) {
            slot.symbol = elf_strptr(image->elf, about.sh_link, symbol.st_name);
        }
        *array_push(&image->slots) = slot;
    }
}

static void read_dynamic(struct image *image, Elf_Data *data,
                         const GElf_Shdr *header)
{
    GElf_Dyn entry;

    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        bool path = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
        const char *word =
            path || entry.d_tag == DT_NEEDED
                ? elf_strptr(image->elf, header->sh_link, entry.d_un.d_val)
                : NULL;

        if (word && path) {
            image->search_path = word;
        } else if (word) {
            word_set_add(&image->needed, word);
        } else if (entry.d_tag == DT_INIT || entry.d_tag == DT_FINI) {
            image->hooks[entry.d_tag == DT_FINI] = entry.d_un.d_ptr;
        }
        image->library |= entry.d_tag == DT_SONAME;
    }
}

static void read_area(struct image *image, const char *name,
                      const GElf_Shdr *header)
{
    bool code = header->sh_flags & SHF_EXECINSTR;
    struct area area = {
        header->sh_addr,
        header->sh_size,
        (const uint8_t *)image->content.data + header->sh_offset,
        code,
        code && (string_starts(name, ".plt") || string_equal(name, ".iplt")),
        !code && !string_starts(name, ".got") &&
            header->sh_type != SHT_DYNAMIC &&
            ((header->sh_flags & SHF_WRITE) ||
             (image->fixed && string_equal(name, ".rodata")))};

    if (code) {
        image_add_function(image, area.address, NULL);
    }
    if (string_equal(name, ".interp") && memchr(area.bytes, '\0', area.size)) {
        image->interpreter = (const char *)area.bytes;
    }
    image_add_listed_functions(image, name, &area);
    *array_push(&image->areas) = area;
}

static int read_sections(struct image *image)
{
    size_t names = 0;
    GElf_Shdr header;

    if (elf_getshdrstrndx(image->elf, &names) < 0) {
        return -EINVAL;
    }
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(image->elf, section));) {
        if (!gelf_getshdr(section, &header)) {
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
            read_symbols(image, elf_getdata(section, NULL), &header);
        } else if (header.sh_type == SHT_RELA &&
                   (header.sh_flags & SHF_ALLOC)) {
            read_slots(image, elf_getdata(section, NULL), &header);
        } else if (header.sh_type == SHT_DYNAMIC) {
            read_dynamic(image, elf_getdata(section, NULL), &header);
        } else if (header.sh_flags & SHF_ALLOC) {
            if (image->areas.count == AREA_LIMIT) {
                return -EFBIG;
            }
            read_area(image,
                      elf_strptr(image->elf, names, header.sh_name) ?: "",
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
    image->fixed = header.e_type == ET_EXEC;
    image->entry = header.e_entry;
    int result = read_sections(image);
    if (result == -EFBIG) {
        return error_set(error, EFBIG,
                         "%s: it has more than %d loaded sections, which is "
                         "the scan's limit",
                         path, AREA_LIMIT);
    }
    if (result < 0 || image->areas.count == 0) {
        return reject(path, "its section table is damaged or missing",
                      "scan the file as the linker wrote it", error);
    }
    image->library |=
        !image->entry || (image->needed.list.count && !image->interpreter);
    image_add_function(image, image->entry, NULL);
    array_sort(&image->exports, compare_symbols);
    array_sort(&image->slots, compare_slots);
    return 0;
}

void image_done(struct image *image)
{
    elf_end(image->elf);
    free(image->path);
    text_done(&image->content);
    word_set_done(&image->needed);
    words_done(&image->traits);
    free(image->areas.items);
    free(image->exports.items);
    free(image->slots.items);
    free(image->functions.items);
    *image = (struct image){0};
}
