#include "lib/util/json_out.h"
#include "process/symbols.h"
#include "process/unwind.h"

#include <stdio.h>
#include <string.h>

enum {
    THREAD_ID = 1
};

struct unwinder {
    const struct stack_samples *samples;
    const struct stack_sample *sample;
    Dwfl *dwfl;
    struct symbols *symbols; /* one for each of samples->files */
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
    const struct stack_sample *sample = ((struct unwinder *)context)->sample;
    uint64_t offset = address - sample->registers.sp;
    size_t size = sample->registers.count <= 16 ? 4 : 8;

    (void)dwfl;
    if (sample->stack_size < size || offset > sample->stack_size - size) {
        return false;
    }
    *ret_word = 0;
    memcpy(ret_word, sample->stack + offset, size);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct register_set *set =
        &((struct unwinder *)context)->sample->registers;

    dwfl_thread_state_register_pc(thread, set->pc);
    return dwfl_thread_state_registers(thread, 0, set->count, set->values);
}

static struct symbols *open_symbols(struct unwinder *unwinder,
                                    const struct mapping *mapping)
{
    const struct module_file *file =
        stack_samples_find_file(unwinder->samples, mapping->file);

    if (!file) {
        return NULL;
    }
    struct symbols *symbols =
        &unwinder->symbols[file - unwinder->samples->files.items];
    symbols_open(symbols, file);
    return symbols;
}

static int visit_frame(Dwfl_Frame *state, void *context)
{
    struct unwinder *unwinder = context;
    size_t before = unwinder->frames.count;
    Dwarf_Addr address = 0;

    if (!dwfl_frame_pc(state, &address, NULL)) {
        return DWARF_CB_ABORT;
    }
    /* The pc is just past a call or a syscall instruction, and may belong to
     * the next line or function. */
    address--;
    array_each(mapping, &unwinder->sample->mappings) {
        struct symbols *symbols =
            address >= mapping->start && address < mapping->end
                ? open_symbols(unwinder, mapping)
                : NULL;

        if (symbols) {
            symbols_add_frames(symbols,
                               address - symbols_bias(symbols, mapping),
                               &unwinder->frames);
        }
    }
    /* Stop at an address outside every file, since it has no unwind table. */
    return unwinder->frames.count > before &&
                   unwinder->frames.count < STACK_FRAME_LIMIT
               ? DWARF_CB_OK
               : DWARF_CB_ABORT;
}

static void open_modules(struct unwinder *unwinder)
{
    static const Dwfl_Thread_Callbacks thread = {.next_thread = next_thread,
                                                 .memory_read = read_word,
                                                 .set_initial_registers =
                                                     set_registers};

    dwfl_end(unwinder->dwfl);
    unwinder->dwfl = symbols_begin();
    array_each(mapping, &unwinder->sample->mappings) {
        const struct symbols *symbols = open_symbols(unwinder, mapping);

        if (symbols) {
            symbols_report(unwinder->dwfl, symbols->file,
                           symbols_bias(symbols, mapping));
        }
    }
    dwfl_report_end(unwinder->dwfl, NULL, NULL);
    dwfl_attach_state(unwinder->dwfl, NULL, THREAD_ID, &thread, unwinder);
}

static bool same_mappings(const struct stack_sample *a,
                          const struct stack_sample *b)
{
    return a && a->mappings.count && a->mappings.count == b->mappings.count &&
           memcmp(a->mappings.items, b->mappings.items,
                  a->mappings.count * sizeof *a->mappings.items) == 0;
}

void unwind_write(const struct stack_samples *samples, int output)
{
    AUTO_FREE struct symbols *symbols =
        memory_zeroed(samples->files.count + 1, sizeof *symbols);
    struct unwinder unwinder = {.samples = samples, .symbols = symbols};

    array_each(sample, &samples->list) {
        bool reusable = same_mappings(unwinder.sample, sample);
        AUTO_JSON *line = json_new_object();

        unwinder.sample = sample;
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
