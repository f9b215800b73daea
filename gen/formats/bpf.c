#include "gen/formats/format.h"
#include "lib/plan/plan.h"
#include "process/host.h"

int format_bpf(const struct format_job *job, struct error *error)
{
    struct pattern exec = {.syscall = syscall_by_name("execve")};
    const struct plan_options options = {.warn = job->warn,
                                         .allowed = {&exec, 1}};
    const struct host host = host_assume(job->profile->machine);
    AUTO_PLAN plan = {0};
    const struct filter *program = &plan.filters[FILTER_PROFILE].program;
    bool allowed = false;

    array_each(rule, &job->profile->rules) {
        allowed |= action_permits(rule->action) &&
                   pattern_covers(&rule->pattern, &exec);
    }
    if (!allowed) {
        job->warn("the filter also allows execve, which its loader needs to "
                  "start the tool");
    }
    TRY(plan_build(job->profile, &host, &options, &plan, error));
    TRY(plan_compile(&plan, error));
    strbuf_add_bytes(job->out, program->code.items,
                     program->code.count * sizeof *program->code.items);
    return 0;
}
