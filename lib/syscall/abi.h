/* The system call conventions that snug can name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In the order of the syscall table's columns. */
enum abi {
    ABI_X86_64,
    ABI_AARCH64,
    ABI_I386,
    ABI_X32,
    ABI_ARM,
    ABI_COUNT,
};

#if defined(__x86_64__) && !defined(__ILP32__)
#define ABI_NATIVE ABI_X86_64
#define ABI_NATIVE_COMPAT ABI_I386
#define ABI_OTHER_MACHINE ABI_AARCH64
#elif defined(__aarch64__) && !defined(__AARCH64EB__)
#define ABI_NATIVE ABI_AARCH64
#define ABI_NATIVE_COMPAT ABI_ARM
#define ABI_OTHER_MACHINE ABI_X86_64
#else
#error "snug runs on x86-64 and arm64"
#endif

#define ABI_BIT(abi) (1U << (abi))
#define X32_NUMBER_BIT 0x40000000U

struct abi_info {
    const char *profile_name; /* as under "architectures" */
    const char *engine_name;  /* as under "includes" and "excludes" */
    uint32_t audit_arch;      /* what a filter sees */
    enum abi machine;         /* the machine that runs it */
    bool compat; /* a filter compares only the low half of an argument */
};

extern const char *const abi_names[ABI_COUNT];
extern const struct abi_info abis[ABI_COUNT];

/* Returns ABI_COUNT for an architecture that snug does not know. */
enum abi abi_of_call(uint32_t audit_arch, uint32_t number);
