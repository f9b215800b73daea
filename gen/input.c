#include "core/profile/edit.h"
#include "core/profile/profile_json.h"
#include "core/trace/trace_json.h"
#include "gen/import.h"

void gen_request_done(struct gen_request *request)
{
    array_each(profile, &request->profiles) {
        profile_done(profile);
    }
    free(request->profiles.items);
    free(request->allowed.items);
    free(request->denied.items);
    words_done(&request->access_allowed);
    words_done(&request->access_denied);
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

static int agree_on_host(struct gen_request *request, enum abi host,
                         struct error *error)
{
    if (request->host != ABI_COUNT && request->host != host) {
        error_describe(error, 0, "it is for %s, but an earlier file is for %s",
                       abi_names[host], abi_names[request->host]);
        error_advise(error, "make one profile for each architecture");
        return -EINVAL;
    }
    request->host = host;
    return 0;
}

static int take_trace(struct gen_request *request, struct trace *trace,
                      struct error *error)
{
    TRY(agree_on_host(request, trace->architecture, error));
    return trace_absorb(&request->trace, trace, error);
}

static int take_profile(struct gen_request *request,
                        const struct profile *profile, const char *path,
                        struct error *error)
{
    struct profile *flat = array_push(&request->profiles);

    TRY(agree_on_host(request, profile->host, error));
    TRY(profile_flatten(profile, flat, error));
    return import_prepare(flat, path, request->warn, error);
}

int gen_add_input(struct gen_request *request, const char *path,
                  struct error *error)
{
    AUTO_JSON *document = NULL;
    AUTO_PROFILE profile = {0};
    AUTO_TRACE trace = {0};
    int result = 0;

    TRY(json_load(path, &document, error));
    if (trace_recognise(document)) {
        TRY(trace_read(document, path, &trace, error));
        TRY(check_workloads(request, &trace, path, error));
        result = take_trace(request, &trace, error);
    } else {
        TRY(profile_read(document, path, request->warn, &profile, error));
        result = take_profile(request, &profile, path, error);
    }
    if (result < 0) {
        error_prefix(error, "%s", path);
    }
    return result;
}
