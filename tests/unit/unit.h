/* cmocka, and seeded random rules for the property tests. */
#pragma once

#include "lib/syscall/notation.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define assert_ok(step)                    \
    do {                                   \
        if ((step) < 0) {                  \
            fail_msg("%s", error.message); \
        }                                  \
    } while (0)

static uint64_t random_state = 0x736e7567;

static inline uint64_t random_below(uint64_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state >> 33) % limit;
}

/* Few values, so that rules and calls meet, on each side of each boundary. */
static inline uint64_t random_value(void)
{
    static const uint64_t bases[] = {
        0, 0, 0, 0, 0xfffffffd, 0x100000000, 0xfffffffffffffffc};

    return bases[random_below(COUNT_OF(bases))] + random_below(4);
}

static inline struct pattern random_pattern(const struct syscall *syscall)
{
    struct pattern pattern = {.syscall = syscall};

    for (uint64_t count = random_below(8) ? 1 + random_below(2) : 0; count > 0;
         count--) {
        struct condition *condition = &pattern.conditions[random_below(3)];
        uint64_t kind = random_below(COMPARE_GT + 4);

        *condition = (struct condition){.value = random_value()};
        if (kind > COMPARE_GT) {
            condition->mask = random_below(2) ? UINT32_MAX : random_value();
            condition->value &= condition->mask;
        } else {
            condition->comparison = (enum comparison)kind;
            condition->mask = kind == COMPARE_BITS ? UINT64_MAX : 0;
        }
    }
    return pattern;
}

static inline struct call random_call(enum abi abi,
                                      const struct syscall *syscall)
{
    return (struct call){abi,
                         syscall_number(syscall, abi),
                         {random_value(), random_value(), random_value()}};
}

static inline struct pattern parsed(const char *notation)
{
    AUTO_ARRAY pattern_list patterns = {0};
    struct error error;

    assert_ok(notation_parse(notation, &patterns, &error));
    return patterns.count ? patterns.items[0] : (struct pattern){0};
}
