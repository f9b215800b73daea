#include "process/inject.h"

#include "process/registers.h"

#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static int transfer_mask(int request, pid_t task, uint64_t *mask)
{
    return (int)task_ptrace(request, task, sizeof *mask, (uintptr_t)mask);
}

/* The program gets a mapping of its own, since a goroutine's stack has no room
 * to spare. Signals are blocked, so that no handler runs on borrowed registers.
 */
int injection_start(struct injection *injection, pid_t task,
                    const struct call *entered, const struct filter *filter)
{
    const struct sock_fprog header = {.len = (uint16_t)filter->code.count};
    const size_t size = filter->code.count * sizeof *filter->code.items;
    const struct call map = {ABI_NATIVE,
                             SYS_mmap,
                             {0, sizeof header + size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX, 0}};

    *injection = (struct injection){.displaced = *entered};
    TRY(transfer_mask(PTRACE_GETSIGMASK, task, &injection->blocked));
    TRY(registers_replace_call(task, &map));
    /* From here on a request fails only if the task has been killed. */
    transfer_mask(PTRACE_SETSIGMASK, task, &(uint64_t){UINT64_MAX});
    strbuf_add_bytes(&injection->image, (const char *)&header, sizeof header);
    strbuf_add_bytes(&injection->image, (const char *)filter->code.items, size);
    injection->step = INJECTION_MAP;
    return 0;
}

/* Fails if the task has closed its memory to its tracer. */
static bool write_image(struct injection *injection, pid_t task)
{
    struct strbuf *image = &injection->image;
    const uint64_t code = injection->address + sizeof(struct sock_fprog);
    const struct iovec local = {image->data, image->length};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const struct iovec remote = {(void *)injection->address, image->length};

    memcpy(image->data + offsetof(struct sock_fprog, filter), &code,
           sizeof code);
    return process_vm_writev(task, &local, 1, &remote, 1, 0) ==
           (ssize_t)image->length;
}

static enum injection_step take_result(struct injection *injection, pid_t task,
                                       int64_t result)
{
    if (injection->step == INJECTION_MAP && result >= 0) {
        injection->address = (uint64_t)result;
        return write_image(injection, task) ? INJECTION_LOAD : INJECTION_UNMAP;
    }
    if (injection->step == INJECTION_LOAD) {
        /* A positive result names a thread that has a filter of its own. */
        injection->loaded = result == 0;
        return INJECTION_UNMAP;
    }
    return INJECTION_IDLE;
}

void injection_advance(struct injection *injection, pid_t task, int64_t result)
{
    injection->step = take_result(injection, task, result);

    const struct call next[] = {
        [INJECTION_IDLE] = injection->displaced,
        [INJECTION_LOAD] = {ABI_NATIVE,
                            SYS_seccomp,
                            {SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                             injection->address}},
        [INJECTION_UNMAP] = {ABI_NATIVE,
                             SYS_munmap,
                             {injection->address, injection->image.length}},
    };
    registers_queue_call(task, &next[injection->step]);
    if (injection->step == INJECTION_IDLE) {
        transfer_mask(PTRACE_SETSIGMASK, task, &injection->blocked);
        injection_done(injection);
    }
}

void injection_done(struct injection *injection)
{
    strbuf_done(&injection->image);
}
