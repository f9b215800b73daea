#include "runner/stage_image.h"

#include "lib/plan/stops.h"
#include "process/registers.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/syscall.h>

/* The image starts with a sock_fprog for each filter, and then has their
 * instructions. */
enum {
    HEADER_BYTES = STAGE_FILTER_COUNT * sizeof(struct sock_fprog),
    LARGEST_PAGE = 1 << 16,
};

static void emit_trap(struct filter *filter)
{
    filter_emit_load(filter, offsetof(struct seccomp_data, arch));
    filter_emit_test(filter, BPF_JEQ, abis[ABI_NATIVE].audit_arch, 1, 0);
    filter_emit(filter, BPF_RET, SECCOMP_RET_ALLOW);
    filter_emit_load(filter, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < syscall_count; i++) {
        const uint32_t number = syscall_number(&syscalls[i], ABI_NATIVE);

        if (number != SYSCALL_ABSENT && (syscalls[i].role == ROLE_LISTEN ||
                                         syscalls[i].role == ROLE_WAIT)) {
            filter_emit_test(filter, BPF_JEQ, number, 0, 1);
            filter_emit(filter, BPF_RET, STOP_ACTION);
        }
    }
    filter_emit(filter, BPF_RET, SECCOMP_RET_ALLOW);
}

static void copy_program(const struct plan *plan, struct filter *copy)
{
    copy->flags = plan->filters[FILTER_PROFILE].program.flags;
    filter_append(copy, &plan->filters[FILTER_PROFILE].program);
}

int stage_image_prepare(struct stage_image *image, const struct plan *plan,
                        struct error *error)
{
    static const uint32_t keyed[] = {SYS_mmap, SYS_seccomp};

    if (getrandom(image->key, sizeof image->key, 0) != sizeof image->key) {
        return error_system(error, "cannot get random bytes");
    }
    /* It stands where mmap has its offset, which must be a page's. */
    image->key[1] &= ~(uint64_t)(LARGEST_PAGE - 1);
    copy_program(plan, &image->first);
    filter_add_key(&image->first, keyed, COUNT_OF(keyed), image->key);
    copy_program(plan->serving, &image->filters[STAGE_FILTER_SERVING]);
    emit_trap(&image->filters[STAGE_FILTER_TRAP]);
    image->filters[STAGE_FILTER_TRAP].flags = image->first.flags;
    return 0;
}

void stage_image_done(struct stage_image *image)
{
    filter_done(&image->first);
    for (enum stage_filter which = 0; which < STAGE_FILTER_COUNT; which++) {
        filter_done(&image->filters[which]);
    }
}

static void lay_out(const struct stage_image *image, uint64_t address,
                    struct strbuf *out)
{
    AUTO_STRBUF code = {0};

    for (enum stage_filter which = 0; which < STAGE_FILTER_COUNT; which++) {
        const struct filter *filter = &image->filters[which];
        const uint64_t header[] = {filter->code.count,
                                   address + HEADER_BYTES + code.length};

        _Static_assert(sizeof header == sizeof(struct sock_fprog), "layout");
        strbuf_add_bytes(out, header, sizeof header);
        strbuf_add_bytes(&code, filter->code.items,
                         filter->code.count * sizeof *filter->code.items);
    }
    strbuf_add_bytes(out, code.data, code.length);
}

struct call stage_image_map(const struct stage_image *image)
{
    AUTO_STRBUF bytes = {0};

    lay_out(image, 0, &bytes);
    return (struct call){ABI_NATIVE,
                         SYS_mmap,
                         {0, bytes.length, PROT_READ,
                          MAP_PRIVATE | MAP_ANONYMOUS, image->key[0],
                          image->key[1]}};
}

/* Unlike process_vm_writev, this can write to memory that is read-only. */
int stage_image_write(const struct stage_image *image, pid_t task,
                      uint64_t address)
{
    AUTO_STRBUF bytes = {0};
    uint64_t word = 0;

    lay_out(image, address, &bytes);
    for (size_t at = 0; at < bytes.length; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        TRY((int)task_ptrace(PTRACE_POKEDATA, task, address + at, word));
    }
    return 0;
}

struct call stage_image_load(const struct stage_image *image, uint64_t address,
                             enum stage_filter which)
{
    return (struct call){
        ABI_NATIVE,
        SYS_seccomp,
        {SECCOMP_SET_MODE_FILTER,
         SECCOMP_FILTER_FLAG_TSYNC | image->filters[which].flags,
         address + which * sizeof(struct sock_fprog), 0, image->key[0],
         image->key[1]}};
}
