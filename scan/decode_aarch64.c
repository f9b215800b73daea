#include "scan/decode.h"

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
            LOCATION_CONSTANT,
            (int32_t)((uint64_t)operand->imm << operand->shift.value)};
    }
    if (in_register &&
        (operand->reg == ARM64_REG_XZR || operand->reg == ARM64_REG_WZR)) {
        return (struct location){LOCATION_CONSTANT, 0};
    }
    if (in_register && !operand->shift.value &&
        register_number(operand->reg) >= 0) {
        return (struct location){LOCATION_REGISTER,
                                 register_number(operand->reg)};
    }
    if (operand->type == ARM64_OP_MEM && !operand->mem.index &&
        (operand->mem.base == ARM64_REG_SP ||
         operand->mem.base == ARM64_REG_X29)) {
        return (struct location){
            operand->mem.base == ARM64_REG_SP ? LOCATION_STACK : LOCATION_FRAME,
            operand->mem.disp};
    }
    return (struct location){LOCATION_OTHER, 0};
}

static enum flow find_flow(const cs_insn *raw)
{
    arm64_cc condition = raw->detail->arm64.cc;

    switch (raw->id) {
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

/* An address is built in two parts: adrp gives its page, and an add or a load
 * gives the rest. */
static void find_reference(struct decoder *decoder, struct insn *insn)
{
    const cs_insn *raw = decoder->raw;
    const cs_arm64_op *operands = raw->detail->arm64.operands;
    int first = register_number(operands[0].reg);
    bool loads = operands[1].type == ARM64_OP_MEM;
    int base = register_number(loads ? operands[1].mem.base : operands[1].reg);

    if (raw->id == ARM64_INS_ADRP && first >= 0) {
        decoder->pages[first] = (uint64_t)operands[1].imm;
    } else if (raw->id == ARM64_INS_ADR) {
        insn->reference = (uint64_t)operands[1].imm;
    } else if (raw->id == ARM64_INS_LDR && loads && base >= 0 &&
               decoder->pages[base]) {
        insn->reference = decoder->pages[base] + (uint64_t)operands[1].mem.disp;
    } else if (raw->id == ARM64_INS_ADD && operands[2].type == ARM64_OP_IMM &&
               base >= 0 && decoder->pages[base]) {
        insn->reference = decoder->pages[base] + (uint64_t)operands[2].imm;
    }
}

static void find_stack_change(const cs_insn *raw, struct insn *insn)
{
    const cs_arm64 *arm64 = &raw->detail->arm64;
    const cs_arm64_op *last = &arm64->operands[arm64->op_count - 1];
    bool arithmetic = raw->id == ARM64_INS_ADD || raw->id == ARM64_INS_SUB;

    if (arithmetic && arm64->operands[0].reg == ARM64_REG_SP &&
        last->type == ARM64_OP_IMM) {
        insn->stack_change =
            locate(last).index * (raw->id == ARM64_INS_ADD ? 1 : -1);
    } else if (arm64->writeback && last->type == ARM64_OP_MEM &&
               last->mem.base == ARM64_REG_SP) {
        insn->stack_change = last->mem.disp;
    } else if (arm64->writeback && arm64->op_count > 1 &&
               last[-1].type == ARM64_OP_MEM &&
               last[-1].mem.base == ARM64_REG_SP) {
        insn->stack_change = (int32_t)last->imm;
    }
}

static void find_copy(const cs_insn *raw, struct insn *insn)
{
    const cs_arm64 *arm64 = &raw->detail->arm64;
    struct location first = locate(&arm64->operands[0]);
    struct location second = locate(&arm64->operands[1]);

    if ((raw->id == ARM64_INS_ADD || raw->id == ARM64_INS_MOV) &&
        first.kind == LOCATION_REGISTER &&
        arm64->operands[1].type == ARM64_OP_REG &&
        arm64->operands[1].reg == ARM64_REG_SP) {
        insn->escaped = (struct location){LOCATION_STACK,
                                          locate(&arm64->operands[2]).index};
    }
    switch (raw->id) {
    case ARM64_INS_MOV:
    case ARM64_INS_MOVZ:
    case ARM64_INS_SXTW:
    case ARM64_INS_LDR:
    case ARM64_INS_LDUR:
    case ARM64_INS_LDRSW:
        insn->to = first;
        insn->from = second;
        return;
    case ARM64_INS_ORR:
        if (second.kind == LOCATION_CONSTANT && second.index == 0) {
            insn->to = first;
            insn->from = locate(&arm64->operands[2]);
        }
        return;
    case ARM64_INS_STR:
    case ARM64_INS_STUR:
        insn->to = second;
        insn->to.index -= arm64->op_count == 2 ? insn->stack_change : 0;
        insn->from = first;
        return;
    case ARM64_INS_CMP:
    case ARM64_INS_CMN:
    case ARM64_INS_TST:
        /* Capstone 4 says that these write their first operand. */
        insn->clobbered = 0;
        return;
    default:
        return;
    }
}

void decode_aarch64(struct decoder *decoder, struct insn *insn)
{
    const cs_insn *raw = decoder->raw;
    const cs_arm64 *arm64 = &raw->detail->arm64;

    insn->flow = find_flow(raw);
    if (arm64->op_count == 0) {
        return;
    }
    const cs_arm64_op *last = &arm64->operands[arm64->op_count - 1];
    if (insn->flow >= FLOW_CALL && insn->flow != FLOW_END &&
        last->type == ARM64_OP_IMM) {
        insn->target = (uint64_t)last->imm;
    }
    if (insn->flow == FLOW_NEXT) {
        decode_clobbered(decoder, register_number, insn);
        find_reference(decoder, insn);
        find_stack_change(raw, insn);
        find_copy(raw, insn);
    }
}
