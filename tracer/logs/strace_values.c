#include "tracer/logs/strace_values.h"

#include "lib/syscall/headers.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <linux/if_ether.h>
#include <linux/sockios.h>
#include <string.h>

enum {
    NAME_BYTES = 48,
    FIRST_REALTIME_SIGNAL = 32, /* the kernel's; libc's SIGRTMIN is higher */
    SHOWN_BYTES = 60,
};

static const struct constant more_names[] = {
#define K(name) {#name, (uint32_t)(name), 0, false},
#define N(name, value) {#name, value, 0, false},
#include "tracer/logs/strace_names.def"
#undef K
#undef N
};

static const struct constant_set more = {more_names, COUNT_OF(more_names), 0};

struct cursor {
    const char *at;
    const struct constant_set *names;
    bool
        exposed; /* a name may run into other text, so the longest one counts */
};

/* Also passes the blanks and comments before it. */
static bool accept_text(struct cursor *cursor, const char *text)
{
    const char *at = cursor->at + strspn(cursor->at, " ");
    const char *end = string_starts(at, "/*") ? strstr(at, "*/") : NULL;

    at = end ? end + 2 + strspn(end + 2, " ") : at;
    cursor->at = text_after(at, text) ?: at;
    return cursor->at > at;
}

static bool find_value(const struct constant_set *names, const char *text,
                       size_t length, uint64_t *ret_value)
{
    char name[NAME_BYTES] = "";

    memcpy(name, text, length);
    char *suffix = (char *)text_find_last(name, "_PRIVATE");
    bool private =
        names == &futex_operations && string_equal(suffix, "_PRIVATE");
    if (private) {
        *suffix = '\0';
    }
    const struct constant *constant =
        constant_by_name(names, name) ?: constant_by_name(&more, name);
    *ret_value =
        (constant ? constant->value : 0) | (private ? FUTEX_PRIVATE_FLAG : 0);
    return constant;
}

static bool parse_name(struct cursor *cursor, uint64_t *ret_value)
{
    const char *start = cursor->at;
    size_t whole = strspn(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

    cursor->at += whole;
    for (size_t length = whole < NAME_BYTES ? whole : NAME_BYTES - 1;
         length > 0 && (length == whole || cursor->exposed); length--) {
        if (find_value(cursor->names, start, length, ret_value)) {
            cursor->at = start + length;
            return true;
        }
    }
    return false;
}

static bool parse_atom(struct cursor *cursor, uint64_t *ret_value)
{
    bool realtime = accept_text(cursor, "SIGRT_");
    char *end = NULL;

    if (isdigit(*cursor->at) || *cursor->at == '-') {
        *ret_value = strtoull(cursor->at, &end, 0) +
                     (realtime ? FIRST_REALTIME_SIGNAL : 0);
        return TAKE(cursor->at, end) < end;
    }
    /* An ioctl's number may have several names: "A or B". */
    bool known = false;
    do {
        uint64_t value = 0;

        if (parse_name(cursor, &value) && !TAKE(known, true)) {
            *ret_value = value;
        }
    } while (accept_text(cursor, "or "));
    return known;
}

static bool parse_flags(struct cursor *cursor, uint64_t *ret_value)
{
    *ret_value = 0;
    do {
        uint64_t value = 0;

        if (!parse_atom(cursor, &value)) {
            return false;
        }
        *ret_value |= value;
    } while (accept_text(cursor, "|"));
    return true;
}

static bool parse_value(struct cursor *cursor, uint64_t *ret_value)
{
    uint64_t parts[4] = {0};
    bool parsed = true;

    if (accept_text(cursor, "htons(")) {
        parsed = parse_flags(cursor, &parts[0]) && accept_text(cursor, ")");
        *ret_value = htons((uint16_t)parts[0]);
    } else if (accept_text(cursor, "_IOC(")) {
        for (size_t i = 0; parsed && i < COUNT_OF(parts); i++) {
            parsed = parse_flags(cursor, &parts[i]) &&
                     accept_text(cursor, i + 1 < COUNT_OF(parts) ? "," : ")");
        }
        *ret_value = _IOC(parts[0], parts[1], parts[2], parts[3]);
    } else {
        parsed = parse_flags(cursor, ret_value);
    }
    return parsed;
}

/* strace -N, and clone, write "name=" before a value. */
static struct span skip_label(struct span span)
{
    size_t length = strspn(span.start, "abcdefghijklmnopqrstuvwxyz0123456789_");

    if (span.start + length < span.end && span.start[length] == '=') {
        span.start += length + 1;
    }
    return span;
}

static struct span head_argument(const struct strace_call *call, size_t index)
{
    AUTO_ARRAY span_list arguments = {0};

    strace_split_arguments(call->head, &arguments);
    return strace_argument(&arguments, index);
}

/* Counts from the end, since the tail need not start at an argument. */
static struct span tail_argument(const struct strace_call *call, size_t index)
{
    AUTO_ARRAY span_list arguments = {0};
    size_t from_end = strlen(call->syscall->signature) - index;

    strace_split_arguments(call->tail ?: "", &arguments);
    const struct span last = arguments.items[arguments.count - 1];
    return strace_argument(&arguments,
                           last.start < last.end && arguments.count >= from_end
                               ? arguments.count - from_end
                               : SIZE_MAX);
}

/* strace prints these calls' flags only as they return. */
static bool shows_flags_late(const struct syscall *syscall)
{
    return string_starts(syscall->name, "recv") ||
           syscall_is(syscall, "sendmmsg");
}

static struct span find_argument(const struct strace_call *call, size_t index)
{
    if (shows_flags_late(call->syscall)) {
        return tail_argument(call, index);
    }
    /* strace puts clone's stack first. */
    if (syscall_role(call->syscall) == ROLE_CLONE &&
        string_starts(call->head, "child_stack=")) {
        index = 1;
    }
    return head_argument(call, index);
}

static int decode(const struct strace_call *call,
                  const struct argument *argument, struct span span,
                  uint64_t *ret_value, struct error *error)
{
    struct cursor cursor = {span.start, argument->names, call->exposed};
    ptrdiff_t length = span.end - span.start;

    if (length == 0) {
        error_describe(error, 0, "this %s lacks its argument %u",
                       call->syscall->name, argument->index + 1U);
        error_advise(error, "give the whole log, as strace -o FILE saves it, "
                            "or remove the line to leave the call out");
        return -EINVAL;
    }
    if (argument->kind == ARGUMENT_PRESENCE && *span.start == '{') {
        *ret_value = 1;
        return DOUBT_NONE;
    }
    bool parsed = (argument->kind != ARGUMENT_POINTED ||
                   accept_text(&cursor, "{flags=")) &&
                  parse_value(&cursor, ret_value);
    if (parsed && strchr(",)}<", *cursor.at)) {
        return DOUBT_NONE;
    }
    if (parsed && call->exposed) {
        return DOUBT_OVERRUN;
    }
    error_describe(error, 0, "snug has no number for '%.*s' in this %s",
                   (int)(length < SHOWN_BYTES ? length : SHOWN_BYTES),
                   span.start, call->syscall->name);
    error_advise(error, "run strace again with -X raw -o FILE, or write the "
                        "number in its place");
    return -EINVAL;
}

/* The number that a filter sees. On i386, strace shows a socketcall or an ipc
 * as the call that it stands for. */
static uint32_t find_number(const struct strace_call *call, struct call *made)
{
    uint32_t operation = 0;
    uint32_t number = syscall_number(call->syscall, call->abi);
    const struct syscall *multiplexer =
        call->abi == ABI_I386 ? syscall_multiplexer(call->syscall, &operation)
                              : NULL;

    if (multiplexer && (number == SYSCALL_ABSENT ||
                        call->number == multiplexer->numbers[ABI_I386])) {
        made->arguments[0] = operation;
        return multiplexer->numbers[ABI_I386];
    }
    return number;
}

static int read_arguments(const struct strace_call *call, struct call *made,
                          struct pattern *ret_pattern, struct error *error)
{
    bool pointed = false;
    int doubt = DOUBT_NONE;

    for (size_t i = 0; i < syscall_filtered_count(call->syscall); i++) {
        const struct argument *argument = &call->syscall->filtered[i];
        struct span span = skip_label(find_argument(call, argument->index));

        if (span.start == span.end && shows_flags_late(call->syscall)) {
            doubt = DOUBT_FLAGLESS;
            continue;
        }
        /* A bad pointer has no flags, and makes the call fail. */
        if (argument->kind == ARGUMENT_POINTED && *span.start != '{' &&
            strace_call_errno(call)) {
            continue;
        }
        int decoded = decode(call, argument, span,
                             &made->arguments[argument->index], error);
        TRY(decoded);
        doubt = doubt ?: decoded;
        pointed = argument->kind == ARGUMENT_POINTED;
    }
    *ret_pattern = pattern_of_call(made);
    if (pointed) {
        pattern_set_pointed(ret_pattern,
                            made->arguments[call->syscall->filtered[0].index]);
    }
    return doubt;
}

int strace_call_pattern(const struct strace_call *call,
                        struct pattern *ret_pattern, struct error *error)
{
    struct call made = {call->abi, call->number, {0}};

    if (!call->syscall) {
        /* strace has no name for it, and so gave plain numbers. */
        struct strace_call named = *call;

        made.number |= call->abi == ABI_X32 ? X32_NUMBER_BIT : 0;
        named.syscall = syscall_by_number(made.abi, made.number);
        return read_arguments(&named, &made, ret_pattern, error);
    }
    made.number = find_number(call, &made);
    if (made.number == SYSCALL_ABSENT) {
        error_describe(error, 0, "%s has no %s, so the log is from elsewhere",
                       abi_names[call->abi], call->syscall->name);
        error_advise(error, "run snug gen on the kind of machine that made it");
        return -EINVAL;
    }
    if (made.number != syscall_number(call->syscall, call->abi)) {
        *ret_pattern = pattern_of_call(&made);
        return 0;
    }
    return read_arguments(call, &made, ret_pattern, error);
}

int strace_call_errno(const struct strace_call *call)
{
    const char *rest = text_after(call->result ?: "", "-1 ");
    AUTO_FREE char *name =
        rest ? string_format("%.*s", (int)strcspn(rest, " "), rest) : NULL;

    return name ? (int)errno_by_name(name) : 0;
}

char *strace_call_string(const struct strace_call *call, size_t index)
{
    return strace_find_string(head_argument(call, index));
}

long strace_call_number(const struct strace_call *call, size_t index)
{
    const struct span span = skip_label(head_argument(call, index));

    return isdigit(*span.start) ? strtol(span.start, NULL, 0) : -1;
}
