#include "process/symbols.h"

#include "process/demangle.h"
#include "process/scopes.h"

#include <dwarf.h>
#include <string.h>
#include <unistd.h>

struct cached_address {
    uint64_t address;
    frame_list frames;
};

static void add_frame(frame_list *frames, struct frame frame,
                      const char *function, const char *file)
{
    if (frames->count < STACK_FRAME_LIMIT) {
        frame.function = string_copy(function);
        frame.file = string_copy(file);
        frame.module = string_copy(frame.module);
        *array_push(frames) = frame;
    }
}

/* The name without its version, demangled if it can be. */
static char *name_symbol(const char *symbol)
{
    AUTO_FREE char *bare =
        symbol ? string_format("%.*s", (int)strcspn(symbol, "@"), symbol)
               : NULL;

    return demangle(bare) ?: TAKE(bare, NULL);
}

/* A scope's own name lacks its class and namespace, which its symbol has. A
 * C++ function that is local to its file has a symbol only in the ELF table. */
static char *name_scope(Dwarf_Die *scope, const char *symbol)
{
    Dwarf_Attribute attribute;
    const char *linkage = dwarf_formstring(
        dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));

    return demangle(linkage ?: symbol)
               ?: name_symbol(dwarf_diename(scope) ?: symbol);
}

static Dwarf_Word read_number(Dwarf_Die *scope, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;

    dwarf_formudata(dwarf_attr(scope, name, &attribute), &number);
    return number;
}

/* clang and Go write no .debug_aranges, so their units must be searched. */
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address,
                            Dwarf_Addr *ret_bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, ret_bias);

    if (unit && dwarf_haspc(unit, address - *ret_bias) > 0) {
        return unit;
    }
    unit = dwfl_module_nextcu(module, NULL, ret_bias);
    while (unit && dwarf_haspc(unit, address - *ret_bias) <= 0) {
        unit = dwfl_module_nextcu(module, unit, ret_bias);
    }
    return unit;
}

/* Adds a frame for each inlined call at the address, and one for the function
 * that holds them. */
static void add_source_frames(frame_list *frames, struct frame frame,
                              struct symbols *symbols, Dwarf_Addr address)
{
    Dwfl_Module *module = symbols->module;
    const char *symbol = dwfl_module_addrname(module, address);
    AUTO_FREE char *function = NULL;
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(module, address, &bias);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    AUTO_ARRAY scope_list scopes = {0};
    Dwarf_Files *files = NULL;
    int line = 0;

    const char *file = dwarf_linesrc(row, NULL, NULL);
    dwarf_lineno(row, &line);
    frame.line = (uint64_t)line;
    if (unit && dwarf_getsrcfiles(unit, &files, NULL) == 0) {
        scopes_find(&symbols->units, unit, address - bias, &scopes);
    }
    while (scopes.count) {
        Dwarf_Die *scope = &scopes.items[--scopes.count];

        if (dwarf_tag(scope) == DW_TAG_subprogram) {
            function = name_scope(scope, symbol);
            break;
        }
        if (dwarf_tag(scope) == DW_TAG_inlined_subroutine) {
            AUTO_FREE char *inlined = name_scope(scope, NULL);

            add_frame(frames, frame, inlined, file);
            file = dwarf_filesrc(files, read_number(scope, DW_AT_call_file),
                                 NULL, NULL);
            frame.line = read_number(scope, DW_AT_call_line);
        }
    }
    function = function ?: name_symbol(symbol);
    add_frame(frames, frame, function, file);
}

/* libc's debug file takes longer to read than a short workload takes to run,
 * and its exported names say enough. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name,
                           Dwarf_Addr base, const char *path, const char *link,
                           GElf_Word checksum, char **ret_path)
{
    return stack_is_libc(name)
               ? -1
               : dwfl_standard_find_debuginfo(module, data, name, base, path,
                                              link, checksum, ret_path);
}

Dwfl *symbols_begin(void)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = find_debug_file};

    return memory_checked(dwfl_begin(&callbacks));
}

Dwfl_Module *symbols_report(Dwfl *dwfl, const struct module_file *file,
                            uint64_t bias)
{
    int copy = dup(file->fd);
    Dwfl_Module *module =
        copy < 0
            ? NULL
            : dwfl_report_elf(dwfl, file->path, file->path, copy, bias, true);

    if (!module) {
        descriptor_release(&copy);
    }
    return module;
}

void symbols_open(struct symbols *symbols, const struct module_file *file)
{
    if (!symbols->file) {
        Dwfl *dwfl = symbols_begin();

        *symbols = (struct symbols){.file = file,
                                    .module = symbols_report(dwfl, file, 0)};
        dwfl_report_end(dwfl, NULL, NULL);
    }
}

uint64_t symbols_bias(const struct symbols *symbols,
                      const struct mapping *mapping)
{
    Dwarf_Addr ignored = 0;
    Elf *elf =
        symbols->module ? dwfl_module_getelf(symbols->module, &ignored) : NULL;
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            mapping->offset < segment.p_offset + segment.p_filesz) {
            return mapping->start - mapping->offset + segment.p_offset -
                   segment.p_vaddr;
        }
    }
    return mapping->start - mapping->offset;
}

static int compare_addresses(const void *a, const void *b)
{
    return ORDER(((const struct cached_address *)a)->address,
                 ((const struct cached_address *)b)->address);
}

void symbols_add_frames(struct symbols *symbols, uint64_t address,
                        frame_list *frames)
{
    struct cached_address *cached = lookup_add(
        &symbols->cache, &(struct cached_address){.address = address},
        sizeof *cached, compare_addresses);
    const struct frame bare = {.module = symbols->file->path,
                               .offset = address};

    if (!cached->frames.count && symbols->module) {
        add_source_frames(&cached->frames, bare, symbols, address);
    } else if (!cached->frames.count) {
        add_frame(&cached->frames, bare, NULL, NULL);
    }
    array_each(frame, &cached->frames) {
        add_frame(frames, *frame, frame->function, frame->file);
    }
}
