#include "tracer/tracer.h"

#include "tracer/ptrace.h"

const char *const backend_names[BACKEND_COUNT] = {
    [BACKEND_AUTO] = "auto",
    [BACKEND_PTRACE] = "ptrace",
};

int tracer_run(const struct trace_request *request, struct trace *trace,
               struct outcome *ret_outcome, struct error *error)
{
    AUTO_RECORDER recorder = {0};

    recorder_start(&recorder, request, trace);
    TRY(ptrace_trace(&recorder, ret_outcome, error));
    return recorder_finish(&recorder, ret_outcome, error);
}
