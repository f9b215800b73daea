/* Where a file's functions start, even when it is stripped. */
#include "tracer/scan/image.h"

#include <string.h>

void image_add_function(struct image *image, uint64_t start, const char *name)
{
    *array_push(&image->functions) =
        (struct function){.start = start, .name = name, .image = image};
}

static uint64_t read_at(const struct area *area, uint64_t offset, size_t size)
{
    uint64_t value = 0;

    if (offset < area->size && size <= area->size - offset) {
        memcpy(&value, area->bytes + offset, size);
    }
    return value;
}

/* Compilers name a record's function by a 32-bit offset from that very field.
 */
static void read_unwind_records(struct image *image, const struct area *area)
{
    for (uint64_t at = 0, length; (length = read_at(area, at, 4));
         at += 4 + length) {
        uint64_t back = read_at(area, at + 4, 4);
        /* A signal handler returns to code whose record starts a byte early. */
        bool early =
            image->abi == ABI_X86_64 &&
            read_at(area, at + 4 - back + 9, 3) == ('z' | 'R' << 8 | 'S' << 16);

        if (back) {
            image_add_function(image,
                               area->address + at + 8 +
                                   (int32_t)read_at(area, at + 8, 4) + early,
                               NULL);
        }
    }
}

/* The layout from Go 1.18 on. */
static void read_go_table(struct image *image, const struct area *area)
{
    uint64_t count = read_at(area, 8, 8);
    uint64_t text = read_at(area, 24, 8);
    uint64_t names = read_at(area, 32, 8);
    uint64_t table = read_at(area, 64, 8);

    if ((read_at(area, 0, 4) | 1) != 0xfffffff1) {
        return;
    }
    for (uint64_t i = 0; text && i < count && i < area->size / 8; i++) {
        uint64_t record = table + read_at(area, table + 8 * i + 4, 4);
        uint64_t name = names + read_at(area, record + 4, 4);

        image_add_function(image, text + read_at(area, table + 8 * i, 4),
                           name < area->size ? (const char *)area->bytes + name
                                             : NULL);
    }
}

void image_add_listed_functions(struct image *image, const char *section,
                                const struct area *area)
{
    size_t before = image->functions.count;

    if (string_equal(section, ".eh_frame")) {
        read_unwind_records(image, area);
    } else if (strstr(section, ".gopclntab")) {
        read_go_table(image, area);
    }
    image->listed += image->functions.count - before;
}

/* Of several names, the public one has the fewest leading underscores. */
static size_t obscurity(const char *name)
{
    return name ? strspn(name, "_") : SIZE_MAX;
}

static int compare_functions(const void *first, const void *second)
{
    const struct function *a = first;
    const struct function *b = second;

    return ORDER(a->start, b->start) ?: ORDER(obscurity(a->name), obscurity(b->name))
                                     ?: strcmp(a->name ?: "", b->name ?: "");
}

void image_settle_functions(struct image *image)
{
    struct function *functions = image->functions.items;
    size_t kept = 0;

    array_sort(&image->functions, compare_functions);
    array_each(function, &image->functions) {
        const struct area *area = image_area(image, function->start);

        if (area && area->code &&
            (!kept || functions[kept - 1].start != function->start)) {
            functions[kept++] = *function;
        }
    }
    image->functions.count = kept;
}

struct function *image_function(const struct image *image, uint64_t address)
{
    const struct area *area = image_area(image, address);
    size_t low = 0;
    size_t high = area && area->code ? image->functions.count : 0;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (image->functions.items[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low ? &image->functions.items[low - 1] : NULL;
}

uint64_t image_function_end(const struct function *function)
{
    const struct image *image = function->image;
    const struct area *area = image_area(image, function->start);
    uint64_t end = area->address + area->size;

    if (function + 1 < image->functions.items + image->functions.count &&
        function[1].start < end) {
        return function[1].start;
    }
    return end;
}
