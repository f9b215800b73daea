#include "process/inject.h"

#include "process/registers.h"

#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* The program gets a mapping of its own, since a goroutine's stack has no room
 * to spare. */
int injection_start(struct injection *injection, pid_t task,
                    const struct call *entered, const struct filter *filter)
{
    const struct sock_fprog header = {.len = (uint16_t)filter->code.count};
    const size_t size = filter->code.count * sizeof *filter->code.items;
    const struct call map = {ABI_NATIVE,
                             SYS_mmap,
                             {0, sizeof header + size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX, 0}};

    *injection = (struct injection){0};
    TRY(detour_begin(&injection->detour, task, entered, &map));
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
        [INJECTION_LOAD] = {ABI_NATIVE,
                            SYS_seccomp,
                            {SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                             injection->address}},
        [INJECTION_UNMAP] = {ABI_NATIVE,
                             SYS_munmap,
                             {injection->address, injection->image.length}},
    };
    if (injection->step == INJECTION_IDLE) {
        detour_end(&injection->detour, task);
        injection_done(injection);
    } else {
        registers_queue_call(task, &next[injection->step]);
    }
}

void injection_done(struct injection *injection)
{
    strbuf_done(&injection->image);
}
