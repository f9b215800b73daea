#include "lib/syscall/abi.h"

#include <linux/audit.h>

const char *const abi_names[ABI_COUNT] = {
    [ABI_X86_64] = "x86_64", [ABI_AARCH64] = "aarch64", [ABI_I386] = "i386",
    [ABI_X32] = "x32",       [ABI_ARM] = "arm",
};

const struct abi_info abis[ABI_COUNT] = {
    [ABI_X86_64] = {"SCMP_ARCH_X86_64", "amd64", AUDIT_ARCH_X86_64, ABI_X86_64,
                    false},
    [ABI_AARCH64] = {"SCMP_ARCH_AARCH64", "arm64", AUDIT_ARCH_AARCH64,
                     ABI_AARCH64, false},
    [ABI_I386] = {"SCMP_ARCH_X86", "x86", AUDIT_ARCH_I386, ABI_X86_64, true},
    [ABI_X32] = {"SCMP_ARCH_X32", "x32", AUDIT_ARCH_X86_64, ABI_X86_64, true},
    [ABI_ARM] = {"SCMP_ARCH_ARM", "arm", AUDIT_ARCH_ARM, ABI_AARCH64, true},
};

enum abi abi_of_call(uint32_t audit_arch, uint32_t number)
{
    /* A negative number has bit 30 set too, but is no x32 call. */
    if (audit_arch == AUDIT_ARCH_X86_64 && number >> 30 == 1) {
        return ABI_X32;
    }
    enum abi abi = 0;
    while (abi < ABI_COUNT && abis[abi].audit_arch != audit_arch) {
        abi++;
    }
    return abi;
}
