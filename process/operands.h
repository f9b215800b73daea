/* The paths, flags and addresses that a stopped task gave to a call. */
#pragma once

#include "lib/syscall/table.h"

#include <sys/types.h>

/* The directory that a name starts from, given the index of its descriptor or
 * NO_ARGUMENT. Returns a new string, or NULL. */
char *operand_directory(pid_t task, const struct call *call, uint8_t index);

/* These two are for an open. */
uint8_t operand_name_index(const struct operand *operand);
uint64_t operand_open_flags(pid_t task, const struct call *call,
                            const struct operand *operand);

/* Copies no more than a sockaddr_un holds. Returns the size, zero if the call
 * has no address, or a negative errno. */
ssize_t operand_read_address(pid_t task, const struct call *call,
                             const struct operand *operand, void *address);
/* The socket's protocol, such as "TCPv6", as a new string, or NULL. */
char *operand_protocol(pid_t task, const struct call *call,
                       const struct operand *operand);

/* The flags of clone3 or openat2. Returns 1 if it read them, 0 for any other
 * call, or a negative errno. */
int operand_pointed_flags(pid_t task, const struct call *call,
                          uint64_t *ret_flags);
