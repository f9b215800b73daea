#include "scan/decode.h"

#include "lib/util/library.h"

#include <string.h>

#define BIT(number) (1U << (number))
#define BITS(first, last) ((BIT(last) << 1) - BIT(first))

/* Registers are numbered as instructions encode them. */
/* clang-format off */
enum { RAX, RCX, RDX, RBX, RSP, RBP, R11 = 11, R12, R15 = 15 };
enum { X0, X8 = 8, X19 = 19, X29 = 29 };
/* clang-format on */

const struct calling_convention calling_conventions[ABI_COUNT] = {
    [ABI_X86_64] = {.number_register = RAX,
                    .preserved = BIT(RBX) | BIT(RBP) | BITS(R12, R15),
                    .clobbered_by_syscall = BIT(RAX) | BIT(RCX) | BIT(R11),
                    .return_address_bytes = 8,
                    .frame_pointer = BIT(RBP),
                    .stack_pointer = BIT(RSP)},
    /* The stack pointer has no number, and a call pushes nothing. */
    [ABI_AARCH64] = {.number_register = X8,
                     .preserved = BITS(X19, X29),
                     .clobbered_by_syscall = BIT(X0),
                     .frame_pointer = BIT(X29)},
};

int decoder_open(struct decoder *decoder, enum abi abi, struct error *error)
{
    bool x86 = abi == ABI_X86_64;

    decoder->abi = abi;
    TRY(library_load(LIBRARY_CAPSTONE, error));
    if (cs_open(x86 ? CS_ARCH_X86 : CS_ARCH_ARM64,
                x86 ? CS_MODE_64 : CS_MODE_ARM,
                &decoder->handle) != CS_ERR_OK) {
        error_describe(error, 0, "this Capstone cannot read %s",
                       abi_names[abi]);
        error_advise(error, "%s", capstone_advice);
        return -ENOTSUP;
    }
    cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->raw = memory_checked(cs_malloc(decoder->handle));
    return 0;
}

void decoder_close(struct decoder *decoder)
{
    if (decoder->raw) {
        cs_free(decoder->raw, 1);
        cs_close(&decoder->handle);
    }
    *decoder = (struct decoder){0};
}

void decode_clobbered(const struct decoder *decoder, int (*number)(unsigned),
                      struct insn *insn)
{
    cs_regs read;
    cs_regs written;
    uint8_t read_count = 0;
    uint8_t count = 0;

    cs_regs_access(decoder->handle, decoder->raw, read, &read_count, written,
                   &count);
    for (uint8_t i = 0; i < count; i++) {
        insn->clobbered |=
            number(written[i]) < 0 ? 0 : 1U << number(written[i]);
    }
}

void decoder_read(struct decoder *decoder, const struct image *image,
                  uint64_t start, uint64_t end, insn_list *insns)
{
    const struct section *section = image_section(image, start);
    const uint8_t *bytes = section->bytes + (start - section->address);
    uint64_t available = section->address + section->size - start;
    size_t left = end - start < available ? end - start : available;
    size_t unit = decoder->abi == ABI_X86_64 ? 1 : 4;

    memset(decoder->pages, 0, sizeof decoder->pages);
    for (uint64_t address = start; left >= unit;) {
        struct insn *insn = array_push(insns);

        insn->address = address;
        if (!cs_disasm_iter(decoder->handle, &bytes, &left, &address,
                            decoder->raw)) {
            /* An instruction newer than Capstone; the stream soon realigns. */
            insn->clobbered = UINT32_MAX;
            bytes += unit;
            address += unit;
            left -= unit;
        } else if (decoder->abi == ABI_X86_64) {
            decode_x86_64(decoder, image->non_pie, insn);
        } else {
            decode_aarch64(decoder, insn);
        }
    }
}
