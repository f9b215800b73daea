#include "process/detour.h"

#include "lib/util/error.h"
#include "process/registers.h"

#include <sys/ptrace.h>

static int transfer_mask(int request, pid_t task, uint64_t *mask)
{
    return (int)task_ptrace(request, task, sizeof *mask, (uintptr_t)mask);
}

/* Signals are blocked, so that no handler runs on borrowed registers. */
int detour_begin(struct detour *detour, pid_t task, const struct call *entered,
                 const struct call *first)
{
    detour->displaced = *entered;
    TRY(transfer_mask(PTRACE_GETSIGMASK, task, &detour->blocked));
    TRY(registers_replace_call(task, first));
    /* From here on a request fails only if the task has been killed. */
    transfer_mask(PTRACE_SETSIGMASK, task, &(uint64_t){UINT64_MAX});
    return 0;
}

void detour_end(struct detour *detour, pid_t task)
{
    registers_queue_call(task, &detour->displaced);
    transfer_mask(PTRACE_SETSIGMASK, task, &detour->blocked);
}
