#include "core/base/json_out.h"
#include "core/process/unwind.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    THREAD_ID = 1
};

struct unwinder {
    const struct album *album;
    const struct snapshot *snapshot;
    Dwfl *dwfl;
    frame_list frames;
};

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread)
{
    (void)dwfl;
    return *thread ? 0 : (*thread = context, THREAD_ID);
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *ret_word,
                      void *context)
{
    const struct snapshot *snapshot = ((struct unwinder *)context)->snapshot;
    uint64_t offset = address - snapshot->registers.sp;
    size_t size = snapshot->registers.count <= 16 ? 4 : 8;

    (void)dwfl;
    if (snapshot->stack_size < size || offset > snapshot->stack_size - size) {
        return false;
    }
    *ret_word = 0;
    memcpy(ret_word, snapshot->stack + offset, size);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct register_set *set =
        &((struct unwinder *)context)->snapshot->registers;

    dwfl_thread_state_register_pc(thread, set->pc);
    return dwfl_thread_state_registers(thread, 0, set->count, set->values);
}

static void add_frame(frame_list *frames, struct frame frame,
                      const char *function, const char *file)
{
    if (frames->count < STACK_FRAME_LIMIT) {
        frame.function =
            function
                ? string_format("%.*s", (int)strcspn(function, "@"), function)
                : NULL;
        frame.file = file ? string_copy(file) : NULL;
        frame.module = frame.module ? string_copy(frame.module) : NULL;
        *array_push(frames) = frame;
    }
}

static Dwarf_Word read_number(Dwarf_Die *scope, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;

    dwarf_formudata(dwarf_attr(scope, name, &attribute), &number);
    return number;
}

/* clang and Go write no table from addresses to units. */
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

/* Adds a frame for each inlined call at the address, and one for its host. */
static void add_source_frames(frame_list *frames, struct frame frame,
                              Dwfl_Module *module, Dwarf_Addr address)
{
    const char *function = dwfl_module_addrname(module, address);
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(module, address, &bias);
    Dwarf_Line *place = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    AUTO_FREE Dwarf_Die *innermost = NULL;
    AUTO_FREE Dwarf_Die *scopes = NULL;
    Dwarf_Files *files = NULL;
    int line = 0;
    int count = 0;

    const char *file = dwarf_linesrc(place, NULL, NULL);
    dwarf_lineno(place, &line);
    frame.line = (uint64_t)line;
    if (unit && dwarf_getscopes(unit, address - bias, &innermost) > 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0) {
        count = dwarf_getscopes_die(innermost, &scopes);
    }
    for (int i = 0; i < count; i++) {
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram) {
            function = dwarf_diename(&scopes[i]) ?: function;
            break;
        }
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine) {
            add_frame(frames, frame, dwarf_diename(&scopes[i]), file);
            file = dwarf_filesrc(
                files, read_number(&scopes[i], DW_AT_call_file), NULL, NULL);
            frame.line = read_number(&scopes[i], DW_AT_call_line);
        }
    }
    add_frame(frames, frame, function, file);
}

static int visit_frame(Dwfl_Frame *state, void *context)
{
    struct unwinder *unwinder = context;
    Dwarf_Addr address = 0;

    if (!dwfl_frame_pc(state, &address, NULL)) {
        return DWARF_CB_ABORT;
    }
    /* Every address here follows a call or a syscall instruction. */
    address--;
    struct frame frame = {.offset = address};
    array_each(mapping, &unwinder->snapshot->mappings) {
        if (address >= mapping->start && address < mapping->end) {
            frame.module = unwinder->album->files.items[mapping->file].path;
            frame.offset = address - mapping->start;
        }
    }
    Dwfl_Module *module = dwfl_addrmodule(unwinder->dwfl, address);
    Dwarf_Addr bias = 0;
    if (frame.module && module && dwfl_module_getelf(module, &bias)) {
        frame.offset = address - bias;
        add_source_frames(&unwinder->frames, frame, module, address);
    } else {
        add_frame(&unwinder->frames, frame, NULL, NULL);
    }
    return unwinder->frames.count < STACK_FRAME_LIMIT ? DWARF_CB_OK
                                                      : DWARF_CB_ABORT;
}

static void open_modules(struct unwinder *unwinder)
{
    static const Dwfl_Callbacks files = {.find_elf = dwfl_build_id_find_elf,
                                         .find_debuginfo =
                                             dwfl_standard_find_debuginfo};
    static const Dwfl_Thread_Callbacks thread = {.next_thread = next_thread,
                                                 .memory_read = read_word,
                                                 .set_initial_registers =
                                                     set_registers};

    dwfl_end(unwinder->dwfl);
    unwinder->dwfl = memory_checked(dwfl_begin(&files));
    array_each(mapping, &unwinder->snapshot->mappings) {
        const struct module_file *file =
            &unwinder->album->files.items[mapping->file];
        AUTO_CLOSE int copy = dup(file->descriptor);

        if (copy >= 0 && dwfl_report_elf(unwinder->dwfl, file->path, file->path,
                                         copy, mapping->start, false)) {
            copy = -1;
        }
    }
    dwfl_report_end(unwinder->dwfl, NULL, NULL);
    dwfl_attach_state(unwinder->dwfl, NULL, THREAD_ID, &thread, unwinder);
}

static bool same_mappings(const struct snapshot *a, const struct snapshot *b)
{
    return a && a->mappings.count && a->mappings.count == b->mappings.count &&
           memcmp(a->mappings.items, b->mappings.items,
                  a->mappings.count * sizeof *a->mappings.items) == 0;
}

void unwind_write(const struct album *album, int output)
{
    struct unwinder unwinder = {.album = album};

    array_each(snapshot, &album->snapshots) {
        bool reusable = same_mappings(unwinder.snapshot, snapshot);
        AUTO_JSON *line = json_new_object();

        unwinder.snapshot = snapshot;
        if (!reusable) {
            open_modules(&unwinder);
        }
        dwfl_getthread_frames(unwinder.dwfl, THREAD_ID, visit_frame, &unwinder);
        json_set(line, "frames", stack_to_json(&unwinder.frames));
        dprintf(output, "%s\n",
                json_object_to_json_string_ext(line, JSON_C_TO_STRING_PLAIN));
        stack_done(&unwinder.frames);
    }
    dwfl_end(unwinder.dwfl);
}
