/* Where each architecture keeps a call's personality and arguments. */
#pragma once

#include "tracer/ebpf/bpf/maps.h"

#ifdef SNUG_FOR_x86_64
INLINE __u32 find_personality(const struct task_struct *task, __u32 number)
{
    const __u32 in_compat_call = 2;

    if (task->thread_info.status & in_compat_call) {
        return EBPF_COMPAT;
    }
    return number >> 30 == 1 ? EBPF_X32 : EBPF_NATIVE;
}

INLINE void read_arguments(const struct pt_regs *regs, struct ebpf_call *call)
{
    __u64 *to = call->arguments;

    if (call->personality == EBPF_COMPAT) {
        to[0] = (__u32)regs->bx, to[1] = (__u32)regs->cx;
        to[2] = (__u32)regs->dx, to[3] = (__u32)regs->si;
        to[4] = (__u32)regs->di, to[5] = (__u32)regs->bp;
    } else {
        to[0] = regs->di, to[1] = regs->si, to[2] = regs->dx;
        to[3] = regs->r10, to[4] = regs->r8, to[5] = regs->r9;
    }
}

#define NUMBER_AT_EXIT(regs) ((__u32)(regs)->orig_ax)
#else
INLINE __u32 find_personality(const struct task_struct *task, __u32 number)
{
    const unsigned long is_32_bit = 1UL << 22;

    (void)number;
    return task->thread_info.flags & is_32_bit ? EBPF_COMPAT : EBPF_NATIVE;
}

INLINE void read_arguments(const struct pt_regs *regs, struct ebpf_call *call)
{
    __u64 *to = call->arguments;

    to[0] = regs->orig_x0, to[1] = regs->regs[1], to[2] = regs->regs[2];
    to[3] = regs->regs[3], to[4] = regs->regs[4], to[5] = regs->regs[5];
}

#define NUMBER_AT_EXIT(regs) ((__u32)(regs)->syscallno)
#endif
