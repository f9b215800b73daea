/* With --access: offers what a call used, once it has its result. */
#pragma once

#include "tracer/ebpf/bpf/answers.h"
#include "tracer/ebpf/bpf/registers.h"

enum {
    MESSAGE_LIMIT = 1024,
    MESSAGE_BYTES = 64,
};

/* Turns a socketcall into the call that it stands for. If its arguments cannot
 * be read it stays as it is, and user space marks the trace incomplete. */
__attribute__((noinline)) int unpack(struct ebpf_call *call)
{
    __u32 words[SYSCALL_ARGUMENTS] = {0};

    if (!call) {
        return 0;
    }
    __u64 operation = call->arguments[0];
    barrier_var(operation);
    __u32 number =
        operation < EBPF_OPERATIONS ? settings.packed_numbers[operation] : -1U;
    const volatile struct operand *operand =
        find_row(EBPF_COMPAT, number)->operands;
    __u64 size = (operand->index + 2UL) * sizeof *words;
    barrier_var(size);
    if (operand->kind &&
        (size > sizeof words ||
         bpf_probe_read_user(words, size, (const void *)call->arguments[1]))) {
        return 0;
    }
    call->number = number;
#pragma unroll
    for (int i = 0; i < SYSCALL_ARGUMENTS; i++) {
        call->arguments[i] = words[i];
    }
    return 0;
}

INLINE void record_access(const struct ebpf_task *state,
                          const struct task_struct *task,
                          const struct pt_regs *regs, __u32 number,
                          __s64 result)
{
    struct finished_call finished = {
        state->context, result,
        .call = {.number = number,
                 .personality = find_personality(task, number)}};
    const volatile struct ebpf_syscall *row =
        find_row(finished.call.personality, number);

    if (!row->operands[0].kind && row->role < ROLE_READ) {
        return;
    }
    if (finished.call.personality == EBPF_COMPAT) {
        finished.result = (__s32)result;
    }
    read_arguments(regs, &finished.call);
    if (row->operands[0].kind == OPERAND_PACKED) {
        unpack(&finished.call);
        row = find_row(EBPF_COMPAT, finished.call.number);
    }
    if (row->role >= ROLE_READ && finished.result > 0 &&
        *asking_slot(finished.call.arguments[0])) {
        offer_answer(&finished, row->role);
    }
#pragma unroll
    for (__u32 i = 0; i < SYSCALL_OPERAND_LIMIT; i++) {
        finished.operand = i;
        if (row->operands[i].kind) {
            offer_use(&finished, row->operands[i].kind, row->operands[i].index,
                      row->operands[i].descriptor);
        }
    }
    if (row->operands[0].kind != OPERAND_MESSAGES) {
        return;
    }
    finished.operand = 0;
    for (int sent = 1; sent < MESSAGE_LIMIT && sent < finished.result; sent++) {
        finished.call.arguments[1] +=
            MESSAGE_BYTES >> (finished.call.personality != EBPF_NATIVE);
        offer_use(&finished, OPERAND_MESSAGES, 1, 0);
    }
}
