/* From the logs of other tools to a trace. */
#pragma once

#include "tracer/tracer.h"

struct log_request {
    const char *path;
    const struct strbuf *text; /* decoded; it may hold NULs and any byte */
    const char *only;          /* the one program wanted; may be NULL */
    notify_fn *warn;
    scan_fn *scan; /* may be NULL */
};

/* Each reader fills an empty trace, which the caller releases even after a
 * failure. */

/* The kernel's seccomp records. Each sighting is of a whole syscall. */
bool kernel_log_recognise(const struct strbuf *text);
int kernel_log_read(const struct log_request *request, struct trace *trace,
                    struct error *error);

bool strace_log_recognise(const struct strbuf *text);
int strace_log_read(const struct log_request *request, struct trace *trace,
                    struct error *error);
