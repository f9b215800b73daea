#include "core/trace/trace_json.h"
#include "gen/gen.h"

void gen_request_done(struct gen_request *request)
{
    trace_done(&request->trace);
}

static int check_workloads(const struct gen_request *request,
                           const struct trace *trace, const char *path,
                           struct error *error)
{
    array_each(workload, &trace->workloads) {
        if (workload->incomplete.count) {
            error_describe(error, 0, "%s: workload '%s' is incomplete: %s",
                           path, workload->label,
                           workload->incomplete.items[0]);
            error_advise(error, "trace it again; a profile from it could kill "
                                "the tool");
            return -EINVAL;
        }
        if (workload->attached) {
            request->warn("%s: workload '%s' was already running, so it lacks "
                          "start-up; add a trace of the tool starting",
                          path, workload->label);
        }
    }
    return 0;
}

int gen_add_input(struct gen_request *request, const char *path,
                  struct error *error)
{
    AUTO_JSON *document = NULL;
    AUTO_TRACE trace = {0};

    TRY(json_load(path, &document, error));
    TRY(trace_read(document, path, &trace, error));
    TRY(check_workloads(request, &trace, path, error));
    int result = trace_absorb(&request->trace, &trace, error);
    if (result < 0) {
        error_prefix(error, "%s", path);
    }
    return result;
}
