/* Calls and their arguments, as text. */
#pragma once

#include "lib/syscall/table.h"

/* "socket", or "syscall 9999" for a number that the table does not know. */
void describe_name(const struct syscall *syscall, uint32_t number,
                   struct strbuf *out);

/* How to name an argument's values, given the value of the call's first
 * filtered argument. The argument may be NULL. */
struct naming describe_naming(const struct argument *argument, uint64_t first);

/* One argument of a call that was made: "AF_INET", "3", "0x7ffc1000". */
void describe_argument(const struct call *call, unsigned index,
                       struct strbuf *out);
unsigned describe_argument_count(const struct call *call);
bool describe_is_path(const struct call *call, unsigned index);

/* "socket(AF_INET, SOCK_STREAM, 0)", or "i386 getpid()" for a foreign ABI. */
void describe_call(const struct call *call, struct strbuf *out);
/* The same, but each text that is not NULL is shown for that argument. */
void describe_call_with(const struct call *call,
                        char *const texts[SYSCALL_ARGUMENTS],
                        struct strbuf *out);
