#include "tracer/scan/decode.h"

static int register_number(unsigned name)
{
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28) {
        return (int)(name - ARM64_REG_X0);
    }
    if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30) {
        return (int)(name - ARM64_REG_W0);
    }
    return name == ARM64_REG_X29 || name == ARM64_REG_X30
               ? 29 + (name == ARM64_REG_X30)
               : -1;
}

static struct location locate(const cs_arm64_op *operand)
{
    bool in_register = operand->type == ARM64_OP_REG;

    if (operand->type == ARM64_OP_IMM && operand->shift.value < 32) {
        return (struct location){
            HOLDER_CONSTANT,
            (int32_t)((uint64_t)operand->imm << operand->shift.value)};
    }
    if (in_register &&
        (operand->reg == ARM64_REG_XZR || operand->reg == ARM64_REG_WZR)) {
        return (struct location){HOLDER_CONSTANT, 0};
    }
    if (in_register && !operand->shift.value &&
        register_number(operand->reg) >= 0) {
        return (struct location){HOLDER_REGISTER,
                                 register_number(operand->reg)};
    }
    if (operand->type == ARM64_OP_MEM && !operand->mem.index &&
        (operand->mem.base == ARM64_REG_SP ||
         operand->mem.base == ARM64_REG_X29)) {
        return (struct location){
            operand->mem.base == ARM64_REG_SP ? HOLDER_STACK : HOLDER_FRAME,
            operand->mem.disp};
    }
    return (struct location){HOLDER_OTHER, 0};
}

static enum flow find_flow(const cs_insn *instruction)
{
    arm64_cc condition = instruction->detail->arm64.cc;

    switch (instruction->id) {
    case ARM64_INS_SVC:
        return FLOW_SYSCALL;
    case ARM64_INS_BL:
    case ARM64_INS_BLR:
        return FLOW_CALL;
    case ARM64_INS_B:
    case ARM64_INS_BR:
        return condition == ARM64_CC_INVALID || condition == ARM64_CC_AL
                   ? FLOW_JUMP
                   : FLOW_BRANCH;
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        return FLOW_BRANCH;
    case ARM64_INS_RET:
    case ARM64_INS_BRK:
        return FLOW_END;
    case ARM64_INS_NOP:
        return FLOW_PADDING;
    default:
        return FLOW_NEXT;
    }
}

/* An address is built in two steps: adrp gives its page, and an add or a load
 * gives the rest. */
static void find_reference(struct decoder *decoder, struct step *step)
{
    const cs_insn *instruction = decoder->instruction;
    const cs_arm64_op *operands = instruction->detail->arm64.operands;
    int first = register_number(operands[0].reg);
    bool loads = operands[1].type == ARM64_OP_MEM;
    int base = register_number(loads ? operands[1].mem.base : operands[1].reg);

    if (instruction->id == ARM64_INS_ADRP && first >= 0) {
        decoder->pages[first] = (uint64_t)operands[1].imm;
    } else if (instruction->id == ARM64_INS_ADR) {
        step->reference = (uint64_t)operands[1].imm;
    } else if (instruction->id == ARM64_INS_LDR && loads && base >= 0 &&
               decoder->pages[base]) {
        step->reference = decoder->pages[base] + (uint64_t)operands[1].mem.disp;
    } else if (instruction->id == ARM64_INS_ADD &&
               operands[2].type == ARM64_OP_IMM && base >= 0 &&
               decoder->pages[base]) {
        step->reference = decoder->pages[base] + (uint64_t)operands[2].imm;
    }
}

static void find_stack_change(const cs_insn *instruction, struct step *step)
{
    const cs_arm64 *arm64 = &instruction->detail->arm64;
    const cs_arm64_op *last = &arm64->operands[arm64->op_count - 1];
    bool arithmetic =
        instruction->id == ARM64_INS_ADD || instruction->id == ARM64_INS_SUB;

    if (arithmetic && arm64->operands[0].reg == ARM64_REG_SP &&
        last->type == ARM64_OP_IMM) {
        step->stack_change =
            locate(last).index * (instruction->id == ARM64_INS_ADD ? 1 : -1);
    } else if (arm64->writeback && last->type == ARM64_OP_MEM &&
               last->mem.base == ARM64_REG_SP) {
        step->stack_change = last->mem.disp;
    } else if (arm64->writeback && arm64->op_count > 1 &&
               last[-1].type == ARM64_OP_MEM &&
               last[-1].mem.base == ARM64_REG_SP) {
        step->stack_change = (int32_t)last->imm;
    }
}

static void find_copy(const cs_insn *instruction, struct step *step)
{
    const cs_arm64 *arm64 = &instruction->detail->arm64;
    struct location first = locate(&arm64->operands[0]);
    struct location second = locate(&arm64->operands[1]);

    if ((instruction->id == ARM64_INS_ADD ||
         instruction->id == ARM64_INS_MOV) &&
        first.holder == HOLDER_REGISTER &&
        arm64->operands[1].type == ARM64_OP_REG &&
        arm64->operands[1].reg == ARM64_REG_SP) {
        step->exposed =
            (struct location){HOLDER_STACK, locate(&arm64->operands[2]).index};
    }
    switch (instruction->id) {
    case ARM64_INS_MOV:
    case ARM64_INS_MOVZ:
    case ARM64_INS_SXTW:
    case ARM64_INS_LDR:
    case ARM64_INS_LDUR:
    case ARM64_INS_LDRSW:
        step->to = first;
        step->from = second;
        return;
    case ARM64_INS_ORR:
        if (second.holder == HOLDER_CONSTANT && second.index == 0) {
            step->to = first;
            step->from = locate(&arm64->operands[2]);
        }
        return;
    case ARM64_INS_STR:
    case ARM64_INS_STUR:
        step->to = second;
        step->to.index -= arm64->op_count == 2 ? step->stack_change : 0;
        step->from = first;
        return;
    case ARM64_INS_CMP:
    case ARM64_INS_CMN:
    case ARM64_INS_TST:
        /* Capstone 4 says that these write their first operand. */
        step->spoiled = 0;
        return;
    default:
        return;
    }
}

void decode_aarch64(struct decoder *decoder, struct step *step)
{
    const cs_insn *instruction = decoder->instruction;
    const cs_arm64 *arm64 = &instruction->detail->arm64;

    step->flow = find_flow(instruction);
    if (arm64->op_count == 0) {
        return;
    }
    const cs_arm64_op *last = &arm64->operands[arm64->op_count - 1];
    if (step->flow >= FLOW_CALL && step->flow != FLOW_END &&
        last->type == ARM64_OP_IMM) {
        step->target = (uint64_t)last->imm;
    }
    if (step->flow == FLOW_NEXT) {
        decode_spoiled(decoder, register_number, step);
        find_reference(decoder, step);
        find_stack_change(instruction, step);
        find_copy(instruction, step);
    }
}
