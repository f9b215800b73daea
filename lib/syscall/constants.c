#include "lib/syscall/constants.h"

#include "lib/syscall/headers.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* clang-format off */
#define K(name) {#name, (uint32_t)(name), 0, false}
#define N(name, value) {#name, value, 0, true}
#define K_IN(scope, name) {#name, name, scope, false}
#define N_IN(scope, name, value) {#name, value, scope, true}
#define WHOLE UINT32_MAX
#define SET(name, field, ...) \
    static const struct constant name##_items[] = {__VA_ARGS__}; \
    const struct constant_set name = \
        {name##_items, COUNT_OF(name##_items), field};
/* clang-format on */
#include "lib/syscall/constants.def"

enum {
    HIGHEST_DECIMAL = 4095
};

static void add_name(const struct naming *naming,
                     const struct constant *constant, struct strbuf *names)
{
    strbuf_separate(names, "|");
    strbuf_add(names, "%s", constant->name);
    if (naming->definitions && constant->needs_definition) {
        AUTO_FREE char *definition = string_format(
            constant->value > HIGHEST_DECIMAL ? "%s %#x" : "%s %u",
            constant->name, constant->value);

        strv_add(naming->definitions, definition);
    }
}

/* Returns the bits that are still to be named. */
static uint64_t name_field(const struct naming *naming, uint64_t value,
                           struct strbuf *names)
{
    const struct constant_set *set = naming->set;

    for (size_t i = 0; i < set->count; i++) {
        if (set->items[i].value == (value & set->field) &&
            set->items[i].scope == naming->scope) {
            add_name(naming, &set->items[i], names);
            return value & ~(uint64_t)set->field;
        }
    }
    return value;
}

static uint64_t name_flags(const struct naming *naming, uint64_t value,
                           struct strbuf *names)
{
    const struct constant_set *set = naming->set;

    for (size_t i = 0; i < set->count; i++) {
        uint64_t bits = set->items[i].value;

        if (bits && !(bits & set->field) && (value & bits) == bits) {
            add_name(naming, &set->items[i], names);
            value &= ~bits;
        }
    }
    return value;
}

void constant_format(const struct naming *naming, uint64_t value, uint64_t mask,
                     struct strbuf *out)
{
    const struct constant_set *set = naming->set;
    AUTO_STRBUF names = {0};

    if (set && set->field && (mask & set->field) == set->field) {
        value = name_field(naming, value, &names);
    }
    if (set) {
        value = name_flags(naming, value, &names);
    }
    if (value || names.length == 0) {
        bool flags = set && set->field != WHOLE;

        strbuf_separate(&names, "|");
        strbuf_add(&names,
                   flags || value > HIGHEST_DECIMAL ? "%#" PRIx64 : "%" PRIu64,
                   value);
    }
    strbuf_add(out, "%s", names.data);
}

const struct constant *constant_by_name(const struct constant_set *set,
                                        const char *name)
{
    for (size_t i = 0; set && i < set->count; i++) {
        if (strcmp(set->items[i].name, name) == 0) {
            return &set->items[i];
        }
    }
    return NULL;
}

const char *constant_suggest(const struct constant_set *set, const char *name)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; set && i < set->count; i++) {
        suggestion_consider(&suggestion, set->items[i].name);
    }
    return suggestion.best;
}

const char *errno_name(unsigned number)
{
    return number ? strerrorname_np((int)number) : NULL;
}

unsigned errno_by_name(const char *name)
{
    for (unsigned number = 1; number <= EHWPOISON; number++) {
        if (string_equal(name, errno_name(number))) {
            return number;
        }
    }
    return 0;
}
