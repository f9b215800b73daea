/* Instructions, reduced to what the scan needs on any architecture. */
#pragma once

#include "scan/capstone.h"
#include "scan/image.h"

enum flow {
    FLOW_NEXT,
    FLOW_PADDING,
    FLOW_SYSCALL,
    FLOW_FOREIGN_SYSCALL, /* through another ABI */
    FLOW_CALL,
    FLOW_BRANCH,
    FLOW_JUMP,
    FLOW_END,
};

enum location_kind {
    LOCATION_NONE,
    LOCATION_CONSTANT,
    LOCATION_REGISTER,
    LOCATION_STACK, /* at an offset from the stack pointer */
    LOCATION_FRAME, /* at an offset from the frame pointer */
    LOCATION_OTHER,
};

struct location {
    enum location_kind kind;
    int32_t index; /* the constant, the register or the offset */
};

struct insn {
    uint64_t address;
    uint64_t target;    /* of a direct call or jump; otherwise zero */
    uint64_t reference; /* an address that it takes or loads from, or zero */
    enum flow flow;
    /* The value that it moves. A computed value comes from LOCATION_OTHER. */
    struct location to;
    struct location from;
    struct location escaped; /* a stack slot whose address it takes */
    bool conditional;        /* the destination may keep its value */
    uint32_t clobbered;      /* a bit for each other register that it writes */
    int32_t stack_change;
};

typedef ARRAY(struct insn) insn_list; /* by address */

struct decoder {
    csh handle;
    cs_insn *raw;
    enum abi abi;
    uint64_t pages[32]; /* arm64: what adrp last put in each register */
};

struct calling_convention {
    int32_t number_register;
    uint32_t preserved; /* across a call */
    uint32_t clobbered_by_syscall;
    int32_t return_address_bytes;
    uint32_t frame_pointer; /* these two are masks, like preserved */
    uint32_t stack_pointer;
};

extern const struct calling_convention calling_conventions[ABI_COUNT];

int decoder_open(struct decoder *decoder, enum abi abi, struct error *error);
void decoder_close(struct decoder *decoder);
/* Adds the instructions of a range that lies within one section. */
void decoder_read(struct decoder *decoder, const struct image *image,
                  uint64_t start, uint64_t end, insn_list *insns);

/* Each fills insn from decoder->raw. */
void decode_x86_64(struct decoder *decoder, bool non_pie, struct insn *insn);
void decode_aarch64(struct decoder *decoder, struct insn *insn);
/* Fills in clobbered. number maps Capstone's registers to bits, or to -1. */
void decode_clobbered(const struct decoder *decoder, int (*number)(unsigned),
                      struct insn *insn);
