/* Instructions, reduced to what the scan needs on any architecture. */
#pragma once

#include "tracer/scan/image.h"

#include <capstone/capstone.h>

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

enum holder {
    HOLDER_NONE,
    HOLDER_CONSTANT,
    HOLDER_REGISTER,
    HOLDER_STACK, /* at an offset from the stack pointer */
    HOLDER_FRAME, /* at an offset from the frame pointer */
    HOLDER_OTHER,
};

struct location {
    enum holder holder;
    int32_t index; /* the constant, the register or the offset */
};

struct step {
    uint64_t address;
    uint64_t target;    /* of a direct call or jump; otherwise zero */
    uint64_t reference; /* an address that it takes or loads from, or zero */
    enum flow flow;
    /* A copy, in which the source may be HOLDER_OTHER. */
    struct location to;
    struct location from;
    struct location exposed; /* a place on the stack whose address it takes */
    bool conditional;        /* the destination may keep its value */
    uint32_t spoiled;        /* a bit for each other register that it writes */
    int32_t stack_change;
};

/* A function's steps, by address. */
struct body {
    ARRAY(struct step) steps;
};

/* Capstone is loaded on first use, so that `snug run` does not pay for it. */
struct decoder {
    void *library;
    csh handle;
    cs_insn *instruction;
    enum abi abi;
    uint64_t pages[32]; /* arm64: what adrp last put in each register */
    __typeof__(cs_disasm_iter) *next;
    __typeof__(cs_regs_access) *registers_used;
};

struct convention {
    int32_t number_register;
    uint32_t preserved; /* across a call */
    uint32_t spoiled_by_syscall;
    int32_t return_address_bytes;
    uint32_t frame_pointer; /* these two are bits, as in a step */
    uint32_t stack_pointer;
};

extern const struct convention conventions[ABI_COUNT];

int decoder_open(struct decoder *decoder, enum abi abi, struct error *error);
void decoder_close(struct decoder *decoder);
/* Adds the steps of a range that lies within one area. */
void decoder_read(struct decoder *decoder, const struct image *image,
                  uint64_t start, uint64_t end, struct body *body);

/* Each fills a step from the decoder's current instruction. */
void decode_x86_64(struct decoder *decoder, bool fixed, struct step *step);
void decode_aarch64(struct decoder *decoder, struct step *step);
/* Sets the bit of each register written, given their numbering. */
void decode_spoiled(const struct decoder *decoder, int (*number)(unsigned),
                    struct step *step);
