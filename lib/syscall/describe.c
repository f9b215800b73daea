#include "lib/syscall/describe.h"

#include "lib/syscall/shown.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

void describe_name(const struct syscall *syscall, uint32_t number,
                   struct strbuf *out)
{
    if (syscall) {
        strbuf_add(out, "%s", syscall->name);
    } else {
        strbuf_add(out, "syscall %" PRId32, (int32_t)number);
    }
}

struct naming describe_naming(const struct argument *argument, uint64_t first)
{
    if (!argument) {
        return (struct naming){0};
    }
    return (struct naming){.set = argument->names,
                           .scope = argument->scoped ? (uint32_t)first : 0};
}

unsigned describe_argument_count(const struct call *call)
{
    const struct syscall *syscall = syscall_by_number(call->abi, call->number);

    return syscall ? (unsigned)strlen(syscall->signature) : SYSCALL_ARGUMENTS;
}

bool describe_is_path(const struct call *call, unsigned index)
{
    const struct syscall *syscall = syscall_by_number(call->abi, call->number);

    return syscall && index < strlen(syscall->signature) &&
           syscall->signature[index] == 's';
}

/* Where no name applies, the signature says best how to write the number. */
static bool is_named(const struct naming *naming, uint32_t value)
{
    AUTO_STRBUF text = {0};

    constant_format(naming, value, UINT32_MAX, &text);
    return !isdigit((unsigned char)*text.data);
}

void describe_argument(const struct call *call, unsigned index,
                       struct strbuf *out)
{
    const struct syscall *syscall = syscall_by_number(call->abi, call->number);
    const struct argument *argument = syscall_argument(syscall, index);
    const struct naming shown = {.set = shown_names(syscall, index)};
    uint64_t value = call->arguments[index];
    const char *letter = syscall ? &syscall->signature[index] : "p";

    if (syscall && argument && argument->kind == ARGUMENT_BITS) {
        struct naming naming = describe_naming(
            argument, call->arguments[syscall->filtered[0].index]);

        constant_format(&naming, (uint32_t)value, UINT32_MAX, out);
    } else if (is_named(&shown, (uint32_t)value)) {
        constant_format(&shown, (uint32_t)value, UINT32_MAX, out);
    } else if (*letter == 'd' && (int32_t)value == AT_FDCWD) {
        strbuf_add(out, "AT_FDCWD");
    } else if (*letter == 'o') {
        strbuf_add(out, "%#" PRIo32, (uint32_t)value);
    } else if (*letter == 'i' || *letter == 'd') {
        strbuf_add(out, "%" PRId32, (int32_t)value);
    } else {
        strbuf_add(out, *letter == 'u' ? "%" PRId64 : "%#" PRIx64, value);
    }
}

void describe_call(const struct call *call, struct strbuf *out)
{
    describe_call_with(call, (char *[SYSCALL_ARGUMENTS]){0}, out);
}

void describe_call_with(const struct call *call,
                        char *const texts[SYSCALL_ARGUMENTS],
                        struct strbuf *out)
{
    if (abis[call->abi].machine != call->abi) {
        strbuf_add(out, "%s ", abi_names[call->abi]);
    }
    describe_name(syscall_by_number(call->abi, call->number), call->number,
                  out);
    strbuf_add(out, "(");
    for (unsigned i = 0; i < describe_argument_count(call); i++) {
        strbuf_add(out, "%s%s", i ? ", " : "", texts[i] ?: "");
        if (!texts[i]) {
            describe_argument(call, i, out);
        }
    }
    strbuf_add(out, ")");
}
