/* One seccomp record, as audit_seccomp() in the kernel writes it, and as
 * auditd, ausearch and the journal pass it on. */
#pragma once

#include "lib/syscall/table.h"

struct kernel_record {
    char *comm;
    char *exe; /* NULL if the kernel had no path for it */
    enum abi abi;
    uint32_t number;
};

#define AUTO_KERNEL_RECORD CLEANUP(kernel_record_done) struct kernel_record

void kernel_record_done(struct kernel_record *record);
/* Whether the line holds a record, or a piece of one. */
bool kernel_record_is_in(const char *line);
int kernel_record_parse(const char *line, struct kernel_record *record,
                        struct error *error);
