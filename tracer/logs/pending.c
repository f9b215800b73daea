#include "tracer/logs/logs.h"

bool kernel_log_recognise(const struct strbuf *text)
{
    return !text;
}

int kernel_log_read(const struct log_request *request, struct trace *trace,
                    struct error *error)
{
    (void)trace;
    return error_set(error, ENOSYS, "%s cannot be read", request->path);
}

bool strace_log_recognise(const struct strbuf *text)
{
    return !text;
}

int strace_log_read(const struct log_request *request, struct trace *trace,
                    struct error *error)
{
    return kernel_log_read(request, trace, error);
}
