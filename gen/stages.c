#include "gen/stages.h"

#include "gen/edit.h"

#include <linux/sched.h>

static bool serves_with(const struct trace *trace, const char *name,
                        uint64_t clear_flags)
{
    struct pattern pattern = {.syscall = syscall_by_name(name)};

    pattern.conditions[0].mask = clear_flags;
    array_each(position, syscall_index_find(&trace->index, &pattern)) {
        const struct sighting *sighting = &trace->sightings.items[*position];

        if (sighting->serving.count &&
            pattern_overlaps(&pattern, &sighting->key.pattern)) {
            return true;
        }
    }
    return false;
}

/* A server may be stopped by a request, and no signal. Its exit shows that,
 * unless it could be a child's. */
static bool ended_itself(const struct trace *trace)
{
    return serves_with(trace, "exit_group", 0) &&
           !serves_with(trace, "fork", 0) && !serves_with(trace, "vfork", 0) &&
           !serves_with(trace, "clone", CLONE_THREAD) &&
           !serves_with(trace, "clone3", CLONE_THREAD);
}

static void warn_of_life(const struct gen_request *request, struct life life)
{
    if (!life.reloaded) {
        request->warn("no workload reloaded the server with SIGHUP; if it can "
                      "reload, trace that too, or it may be killed for a call "
                      "that it made only at start-up");
    }
    if (!life.stopped && !ended_itself(&request->trace)) {
        request->warn("no workload stopped the server; trace a clean shutdown "
                      "too, or it may be killed in one");
    }
}

int stages_check_inputs(const struct gen_request *request, struct error *error)
{
    struct life life = {0};
    size_t staged = 0;
    bool attached = false;

    if (request->unstaged) {
        error_describe(error, 0,
                       "%s does not say which calls came while serving",
                       request->unstaged);
        error_advise(error,
                     "only snug trace records that, and an older one did not; "
                     "trace it again, or do without stages (--no-stages)");
        return -EINVAL;
    }
    array_each(workload, &request->trace.workloads) {
        life_merge(&life, &workload->life);
        attached |= workload->attached;
    }
    array_each(input, &request->profiles) {
        staged += input->serving != NULL;
    }
    if (!life.ready && !staged) {
        error_describe(error, 0, "no workload %s, so there is no serving stage",
                       life.listened ? "waited after it listened" : "listened");
        error_advise(error, "trace a 64-bit server from its start, while it "
                            "takes requests; or leave out --stages");
        return -ENODATA;
    }
    if (staged < request->profiles.count) {
        request->warn("an input profile has no stages, so all that it allows "
                      "stays allowed while serving");
    }
    if (!staged) {
        warn_of_life(request, life);
    } else if (request->trace.sightings.count && !life.ready && !attached) {
        request->warn("no new workload is known to have become ready, so their "
                      "calls are allowed at start-up alone");
    }
    return 0;
}

static struct trace narrow_trace(const struct trace *trace)
{
    struct trace serving = {.architecture = trace->architecture,
                            .workloads = trace->workloads,
                            .imports_whole = trace->imports_whole};

    array_each(sighting, &trace->sightings) {
        if (trace_serves_with(trace, sighting)) {
            trace_note(&serving, &sighting->key, *sighting->workloads.items,
                       NULL);
        }
    }
    return serving;
}

struct gen_request stages_narrow_request(const struct gen_request *request)
{
    struct gen_request narrowed = *request;

    narrowed.trace = narrow_trace(&request->trace);
    narrowed.events = narrow_trace(&request->events);
    narrowed.profiles = (__typeof__(narrowed.profiles)){0};
    array_each(input, &request->profiles) {
        *array_push(&narrowed.profiles) = *(input->serving ?: input);
    }
    narrowed.warn = notify_nobody;
    return narrowed;
}

static void release_narrowed(struct trace *trace)
{
    trace->workloads = (__typeof__(trace->workloads)){0};
    trace_done(trace);
}

void stages_request_done(struct gen_request *narrowed)
{
    release_narrowed(&narrowed->trace);
    release_narrowed(&narrowed->events);
    free(narrowed->profiles.items);
}

/* Whether the stage's rule could ever decide a call. */
static bool has_effect(const struct profile *whole, const struct rule *rule)
{
    array_each(position, syscall_index_find(&whole->index, &rule->pattern)) {
        const struct rule *other = &whole->rules.items[*position];

        if (other->origin != ORIGIN_RUNTIME && action_permits(other->action) &&
            rules_overlap(other, rule)) {
            return true;
        }
    }
    return false;
}

/* The strictest verdict of a stack wins, so a refusal that the stage lacked
 * would become a violation. */
void stages_align(struct profile *profile)
{
    struct profile *stage = profile->serving;

    for (size_t i = stage->rules.count; i-- > 0;) {
        if (!has_effect(profile, &stage->rules.items[i])) {
            profile_remove(stage, i);
        }
    }
    /* Beside an errno default, a refusal that repeats it must stay too. */
    stage->default_action = SECCOMP_RET_KILL_PROCESS;
    array_each(rule, &profile->rules) {
        if (rule->origin != ORIGIN_RUNTIME && action_is_errno(rule->action)) {
            profile_merge(stage, rule);
        }
    }
    stage->default_action = profile->default_action;
    array_each(rule, &stage->rules) {
        rule->snug_only = true;
    }
}
