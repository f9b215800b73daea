#include "scan/decode.h"

#include <string.h>

enum {
    STACK_POINTER = 4,
    WORD_BYTES = 8,
};

static int register_number(unsigned name)
{
    static const uint16_t names[16][5] = {
        {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
        {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
        {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
        {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
        {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
        {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
        {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
        {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
        {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
        {X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
        {X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B},
        {X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B},
        {X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B},
        {X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B},
        {X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B},
        {X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B},
    };
    static uint8_t numbers[X86_REG_ENDING]; /* each plus one */

    for (size_t i = 0; !numbers[X86_REG_R15B] && i < COUNT_OF(names); i++) {
        for (size_t k = 0; k < COUNT_OF(names[i]) && names[i][k]; k++) {
            numbers[names[i][k]] = (uint8_t)(i + 1);
        }
    }
    return name < X86_REG_ENDING ? numbers[name] - 1 : -1;
}

static struct location locate(const cs_x86_op *operand)
{
    if (operand->type == X86_OP_IMM) {
        return (struct location){LOCATION_CONSTANT, (int32_t)operand->imm};
    }
    if (operand->type == X86_OP_REG && operand->size >= 4 &&
        register_number(operand->reg) >= 0) {
        return (struct location){LOCATION_REGISTER,
                                 register_number(operand->reg)};
    }
    if (operand->type == X86_OP_MEM && !operand->mem.index &&
        (operand->mem.base == X86_REG_RSP ||
         operand->mem.base == X86_REG_RBP)) {
        return (struct location){
            operand->mem.base == X86_REG_RSP ? LOCATION_STACK : LOCATION_FRAME,
            (int32_t)operand->mem.disp};
    }
    return (struct location){LOCATION_OTHER, 0};
}

static bool in_group(const cs_insn *raw, uint8_t group)
{
    return memchr(raw->detail->groups, group, raw->detail->groups_count) !=
           NULL;
}

static enum flow find_flow(const cs_insn *raw)
{
    switch (raw->id) {
    case X86_INS_SYSCALL:
        return FLOW_SYSCALL;
    case X86_INS_INT:
        return raw->detail->x86.operands[0].imm == 0x80 ? FLOW_FOREIGN_SYSCALL
                                                        : FLOW_NEXT;
    case X86_INS_CALL:
        return FLOW_CALL;
    case X86_INS_JMP:
        return FLOW_JUMP;
    case X86_INS_RET:
    case X86_INS_HLT:
    case X86_INS_UD2:
        return FLOW_END;
    case X86_INS_NOP:
    case X86_INS_INT3:
        return FLOW_PADDING;
    default:
        return in_group(raw, CS_GRP_JUMP) ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static bool is_stack_pointer(struct location location)
{
    return location.kind == LOCATION_REGISTER &&
           location.index == STACK_POINTER;
}

static void find_copy(const cs_insn *raw, struct insn *insn)
{
    const cs_x86 *x86 = &raw->detail->x86;
    const struct location top = {LOCATION_STACK, 0};
    struct location first = x86->op_count ? locate(&x86->operands[0]) : top;
    struct location second =
        x86->op_count > 1 ? locate(&x86->operands[1]) : first;

    switch (raw->id) {
    case X86_INS_MOV:
    case X86_INS_MOVABS:
    case X86_INS_MOVSXD:
        insn->to = first;
        insn->from = second;
        if (is_stack_pointer(second)) {
            insn->escaped = top;
        }
        return;
    case X86_INS_LEA:
        insn->escaped = second;
        break;
    case X86_INS_CDQE:
        insn->clobbered = 0;
        return;
    case X86_INS_PUSH:
        insn->to = top;
        insn->from = first;
        insn->clobbered = 0;
        insn->stack_change = -WORD_BYTES;
        return;
    case X86_INS_POP:
        insn->to = first;
        insn->from = top;
        insn->stack_change = WORD_BYTES;
        return;
    case X86_INS_ADD:
    case X86_INS_SUB:
        if (is_stack_pointer(first) && second.kind == LOCATION_CONSTANT) {
            insn->stack_change =
                (int32_t)(raw->id == X86_INS_ADD ? second.index
                                                 : -(int64_t)second.index);
        }
        break;
    default:
        break;
    }
    if (raw->id == X86_INS_XOR && first.kind == LOCATION_REGISTER &&
        second.kind == first.kind && second.index == first.index) {
        insn->to = first;
        insn->from = (struct location){LOCATION_CONSTANT, 0};
    } else if (in_group(raw, X86_GRP_CMOV)) {
        insn->to = first;
        insn->from = second;
        insn->conditional = true;
    } else if (x86->op_count && (x86->operands[0].access & CS_AC_WRITE)) {
        insn->to = first;
        insn->from = (struct location){LOCATION_OTHER, 0};
    }
}

void decode_x86_64(struct decoder *decoder, bool non_pie, struct insn *insn)
{
    const cs_insn *raw = decoder->raw;
    const cs_x86 *x86 = &raw->detail->x86;

    insn->flow = find_flow(raw);
    for (uint8_t i = 0; i < x86->op_count; i++) {
        const cs_x86_op *operand = &x86->operands[i];

        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP) {
            insn->reference =
                raw->address + raw->size + (uint64_t)operand->mem.disp;
        } else if (operand->type == X86_OP_IMM && insn->flow >= FLOW_CALL &&
                   insn->flow != FLOW_END) {
            insn->target = (uint64_t)operand->imm;
        } else if (operand->type == X86_OP_IMM && non_pie && !insn->reference &&
                   (raw->id == X86_INS_MOV || raw->id == X86_INS_MOVABS ||
                    raw->id == X86_INS_PUSH)) {
            insn->reference = (uint64_t)operand->imm;
        }
    }
    if (insn->flow == FLOW_NEXT) {
        decode_clobbered(decoder, register_number, insn);
        find_copy(raw, insn);
    }
}
