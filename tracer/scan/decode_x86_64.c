#include "tracer/scan/decode.h"

enum {
    STACK_POINTER = 4,
    WORD = 8,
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
        return (struct location){HOLDER_CONSTANT, (int32_t)operand->imm};
    }
    if (operand->type == X86_OP_REG && operand->size >= 4 &&
        register_number(operand->reg) >= 0) {
        return (struct location){HOLDER_REGISTER,
                                 register_number(operand->reg)};
    }
    if (operand->type == X86_OP_MEM && !operand->mem.index &&
        (operand->mem.base == X86_REG_RSP ||
         operand->mem.base == X86_REG_RBP)) {
        return (struct location){
            operand->mem.base == X86_REG_RSP ? HOLDER_STACK : HOLDER_FRAME,
            (int32_t)operand->mem.disp};
    }
    return (struct location){HOLDER_OTHER, 0};
}

static bool in_group(const cs_insn *instruction, uint8_t group)
{
    for (uint8_t i = 0; i < instruction->detail->groups_count; i++) {
        if (instruction->detail->groups[i] == group) {
            return true;
        }
    }
    return false;
}

static enum flow find_flow(const cs_insn *instruction)
{
    switch (instruction->id) {
    case X86_INS_SYSCALL:
        return FLOW_SYSCALL;
    case X86_INS_INT:
        return instruction->detail->x86.operands[0].imm == 0x80
                   ? FLOW_FOREIGN_SYSCALL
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
        return in_group(instruction, CS_GRP_JUMP) ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static void find_copy(const cs_insn *instruction, struct step *step)
{
    const cs_x86 *x86 = &instruction->detail->x86;
    const struct location top = {HOLDER_STACK, 0};
    struct location first = x86->op_count ? locate(&x86->operands[0]) : top;
    struct location second =
        x86->op_count > 1 ? locate(&x86->operands[1]) : first;
    bool on_stack_pointer =
        first.holder == HOLDER_REGISTER && first.index == STACK_POINTER;

    switch (instruction->id) {
    case X86_INS_MOV:
    case X86_INS_MOVABS:
    case X86_INS_MOVSXD:
        step->to = first;
        step->from = second;
        if (second.holder == HOLDER_REGISTER && second.index == STACK_POINTER) {
            step->exposed = top;
        }
        return;
    case X86_INS_LEA:
        step->exposed = second;
        break;
    case X86_INS_CDQE:
        step->spoiled = 0;
        return;
    case X86_INS_PUSH:
        *step =
            (struct step){step->address, 0,     step->reference,      FLOW_NEXT,
                          top,           first, .stack_change = -WORD};
        return;
    case X86_INS_POP:
        step->to = first;
        step->from = top;
        step->stack_change = WORD;
        return;
    case X86_INS_ADD:
    case X86_INS_SUB:
        if (on_stack_pointer && second.holder == HOLDER_CONSTANT) {
            step->stack_change = (int32_t)(instruction->id == X86_INS_ADD
                                               ? second.index
                                               : -(int64_t)second.index);
        }
        break;
    default:
        break;
    }
    if (instruction->id == X86_INS_XOR && first.holder == HOLDER_REGISTER &&
        second.holder == first.holder && second.index == first.index) {
        step->to = first;
        step->from = (struct location){HOLDER_CONSTANT, 0};
    } else if (in_group(instruction, X86_GRP_CMOV)) {
        step->to = first;
        step->from = second;
        step->conditional = true;
    } else if (x86->op_count && (x86->operands[0].access & CS_AC_WRITE)) {
        step->to = first;
        step->from = (struct location){HOLDER_OTHER, 0};
    }
}

void decode_x86_64(struct decoder *decoder, bool fixed, struct step *step)
{
    const cs_insn *instruction = decoder->instruction;
    const cs_x86 *x86 = &instruction->detail->x86;

    step->flow = find_flow(instruction);
    for (uint8_t i = 0; i < x86->op_count; i++) {
        const cs_x86_op *operand = &x86->operands[i];

        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP) {
            step->reference = instruction->address + instruction->size +
                              (uint64_t)operand->mem.disp;
        } else if (operand->type == X86_OP_IMM && step->flow >= FLOW_CALL &&
                   step->flow != FLOW_END) {
            step->target = (uint64_t)operand->imm;
        } else if (operand->type == X86_OP_IMM && fixed && !step->reference &&
                   (instruction->id == X86_INS_MOV ||
                    instruction->id == X86_INS_MOVABS ||
                    instruction->id == X86_INS_PUSH)) {
            step->reference = (uint64_t)operand->imm;
        }
    }
    if (step->flow == FLOW_NEXT) {
        decode_spoiled(decoder, register_number, step);
        find_copy(instruction, step);
    }
}
