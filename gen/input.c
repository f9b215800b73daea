#include "core/profile/edit.h"
#include "core/profile/profile_json.h"
#include "core/trace/trace_json.h"
#include "gen/import.h"
#include "gen/translate.h"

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

static int take_trace(struct gen_request *request, struct trace *trace,
                      const char *path, struct error *error)
{
    if (request->target != ABI_COUNT &&
        trace->architecture != request->target) {
        TRY(translate_trace(trace, request->target, path, request->warn,
                            error));
    }
    request->hosts |= ABI_BIT(trace->architecture);
    /* Each call says its own ABI, so traces from both machines can merge. */
    request->trace.architecture = trace->architecture;
    return trace_absorb(&request->trace, trace, error);
}

static int take_profile(struct gen_request *request, struct profile *profile,
                        const char *path, struct error *error)
{
    struct profile *flat = array_push(&request->profiles);

    if (request->target != ABI_COUNT && request->target != profile->host &&
        !(profile->newest_known &&
          (profile->abis & ABI_BIT(request->target)))) {
        error_describe(
            error, 0,
            "it is a profile for %s, and only a trace can be translated",
            abi_names[profile->host]);
        error_advise(error, "give the traces that it was made from");
        return -EINVAL;
    }
    /* Other profiles list every machine, but were read for this one. */
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (abis[abi].host != profile->host && !profile->newest_known) {
            profile->abis &= ~ABI_BIT(abi);
        }
        request->hosts |=
            profile->abis & ABI_BIT(abi) ? ABI_BIT(abis[abi].host) : 0;
    }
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
        result = take_trace(request, &trace, path, error);
    } else {
        TRY(profile_read(document, path, request->warn, &profile, error));
        result = take_profile(request, &profile, path, error);
    }
    if (result < 0) {
        error_prefix(error, "%s", path);
    }
    return result;
}
