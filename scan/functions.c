/* Where a file's functions start, even when it is stripped. */
#include "scan/image.h"

#include "lib/util/bisect.h"

#include <string.h>

void image_add_function(struct image *image, uint64_t start, const char *name)
{
    *array_push(&image->functions) =
        (struct function){.start = start, .name = name, .image = image};
}

/* Assumes what compilers emit: each FDE gives its function's start as a 32-bit
 * offset from that field.
 */
static void read_eh_frame(struct image *image, const struct section *section)
{
    for (uint64_t at = 0, length; (length = section_read(section, at, 4));
         at += 4 + length) {
        uint64_t cie_offset = section_read(section, at + 4, 4);
        /* On x86-64 the FDE of a signal trampoline, whose CIE says "zRS",
         * starts one byte before the code. */
        bool early = image->abi == ABI_X86_64 &&
                     section_read(section, at + 4 - cie_offset + 9, 3) ==
                         ('z' | 'R' << 8 | 'S' << 16);

        if (cie_offset) {
            image_add_function(image,
                               section->address + at + 8 +
                                   (int32_t)section_read(section, at + 8, 4) +
                                   early,
                               NULL);
        }
    }
}

/* The layout from Go 1.18 on. */
static void read_go_table(struct image *image, const struct section *section)
{
    uint64_t count = section_read(section, 8, 8);
    uint64_t text = section_read(section, 24, 8);
    uint64_t names = section_read(section, 32, 8);
    uint64_t table = section_read(section, 64, 8);

    if ((section_read(section, 0, 4) | 1) != 0xfffffff1) {
        return;
    }
    for (uint64_t i = 0; text && i < count && i < section->size / 8; i++) {
        uint64_t record = table + section_read(section, table + 8 * i + 4, 4);
        uint64_t name = names + section_read(section, record + 4, 4);

        image_add_function(
            image, text + section_read(section, table + 8 * i, 4),
            name < section->size ? (const char *)section->bytes + name : NULL);
    }
}

void image_add_listed_functions(struct image *image, const char *section_name,
                                const struct section *section)
{
    size_t before = image->functions.count;

    if (string_equal(section_name, ".eh_frame")) {
        read_eh_frame(image, section);
    } else if (strstr(section_name, ".gopclntab")) {
        read_go_table(image, section);
    }
    image->listed += image->functions.count - before;
}

/* Of several names, the public one has the fewest leading underscores. */
static size_t leading_underscores(const char *name)
{
    return name ? strspn(name, "_") : SIZE_MAX;
}

static int compare_functions(const void *first, const void *second)
{
    const struct function *a = first;
    const struct function *b = second;

    if (a->start != b->start) {
        return ORDER(a->start, b->start);
    }
    int order =
        ORDER(leading_underscores(a->name), leading_underscores(b->name));
    return order ?: strcmp(a->name ?: "", b->name ?: "");
}

void image_sort_functions(struct image *image)
{
    struct function *functions = image->functions.items;
    size_t kept = 0;

    array_sort(&image->functions, compare_functions);
    array_each(function, &image->functions) {
        const struct section *section = image_section(image, function->start);

        if (section && section->code &&
            (!kept || functions[kept - 1].start != function->start)) {
            functions[kept++] = *function;
        }
    }
    image->functions.count = kept;
}

struct function *image_function(const struct image *image, uint64_t address)
{
    const struct section *section = image_section(image, address);
    size_t count = section && section->code
                       ? array_bisect(function, &image->functions,
                                      function->start <= address)
                       : 0;

    return count ? &image->functions.items[count - 1] : NULL;
}

uint64_t image_function_end(const struct function *function)
{
    const struct image *image = function->image;
    const struct section *section = image_section(image, function->start);
    uint64_t end = section->address + section->size;

    if (function + 1 < image->functions.items + image->functions.count &&
        function[1].start < end) {
        return function[1].start;
    }
    return end;
}
