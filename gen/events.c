#include "gen/events.h"

#include "gen/edit.h"
#include "gen/observed.h"
#include "lib/access/notation.h"
#include "lib/profile/reach.h"
#include "lib/syscall/notation.h"

enum {
    CALLS_SHOWN = 8
};

static char *name_of(const struct pattern *pattern)
{
    AUTO_STRBUF name = {0};

    notation_format(pattern, &name);
    return strbuf_take(&name);
}

/* So it is with each of the kernel's records. */
static bool lacks_arguments(const struct pattern *pattern)
{
    return pattern->syscall && syscall_filtered_count(pattern->syscall) &&
           !pattern_is_conditional(pattern);
}

static bool user_gave_values(const struct gen_request *request,
                             const struct pattern *pattern)
{
    array_each(allowed, &request->allowed) {
        if (allowed->syscall == pattern->syscall) {
            return true;
        }
    }
    return false;
}

static void warn_of_widening(const struct profile *profile,
                             const struct pattern *pattern, notify_fn *warn)
{
    const char *name = pattern->syscall->name;
    AUTO_STRBUF replaced = {0};
    AUTO_STRV rules = {0};

    array_each(position, syscall_index_find(&profile->index, pattern)) {
        const struct rule *rule = &profile->rules.items[*position];

        if (pattern_is_conditional(&rule->pattern)) {
            *array_push(&rules) = name_of(&rule->pattern);
        }
    }
    if (rules.count) {
        strv_sort(&rules);
        strbuf_add(&replaced, ", in place of the argument rule%s ",
                   string_plural(rules.count));
        strv_join(&rules, rules.count, &replaced);
    }
    warn("the kernel's record has no arguments, so it widens the profile to "
         "%s with any%s; to allow less, give the values with --allow '%s(...)'",
         name, strbuf_string(&replaced), name);
}

void events_add(const struct gen_request *request, struct profile *profile)
{
    AUTO_STRV foreign = {0};

    array_each(sighting, &request->events.sightings) {
        const struct pattern *pattern = &sighting->key.pattern;
        bool vague = lacks_arguments(pattern);

        if (!(profile->abis & ABI_BIT(sighting->key.abi))) {
            strv_add(&foreign, abi_names[sighting->key.abi]);
        } else if (pattern->syscall && pattern->syscall->opaque) {
            observed_add_opaque(pattern, ORIGIN_EVENT, request->warn, profile);
        } else if (!profile_has_grant(profile, pattern) &&
                   !(vague && user_gave_values(request, pattern))) {
            if (vague) {
                warn_of_widening(profile, pattern, request->warn);
            }
            profile_grant(profile, pattern, ORIGIN_EVENT,
                          "an event named this call");
        }
    }
    strv_notify(request->warn, "events of ", &foreign, CALLS_SHOWN,
                " calls are left out, since every rule would then apply to "
                "that ABI; if the tool needs it, give gen a trace");
}

static bool an_input_grants(const struct gen_request *request,
                            const struct pattern *pattern, bool serving)
{
    array_each(input, &request->profiles) {
        if (profile_has_grant(
                serving && input->serving ? input->serving : input, pattern)) {
            return true;
        }
    }
    return false;
}

static void add_caller(const struct trace *events,
                       const struct pattern *pattern, struct strbuf *line)
{
    AUTO_ARRAY position_list uses = {0};

    trace_find_uses(events, pattern, &uses);
    const struct sighting *sighting =
        uses.count ? &events->sightings.items[*uses.items] : NULL;
    if (sighting && sighting->program) {
        strbuf_add(line, " in %s", string_basename(sighting->program));
    }
    if (sighting && sighting->stack.count) {
        strbuf_add(line, ", at ");
        stack_describe(&sighting->stack, line);
    }
}

static void list_calls(const struct gen_request *request,
                       const struct profile *profile,
                       struct additions *additions)
{
    array_each(rule, &profile->rules) {
        AUTO_STRBUF line = {0};

        if (rule->origin == ORIGIN_USER && !action_permits(rule->action)) {
            AUTO_ARRAY position_list uses = {0};

            trace_find_uses(&request->events, &rule->pattern, &uses);
            if (uses.count) {
                *array_push(&additions->refused) = name_of(&rule->pattern);
            }
        }
        if (rule->origin != ORIGIN_EVENT || !action_permits(rule->action) ||
            an_input_grants(request, &rule->pattern, false)) {
            continue;
        }
        notation_format(&rule->pattern, &line);
        if (reach_of(&rule->pattern) == REACH_HARMLESS) {
            strv_push(&additions->harmless, line.data);
        } else {
            add_caller(&request->events, &rule->pattern, &line);
            strv_push(&additions->capabilities, line.data);
        }
    }
}

/* Those that the whole life lacked too are listed already. */
static void list_serving_calls(const struct gen_request *request,
                               const struct profile *stage,
                               struct additions *additions)
{
    array_each(rule, &stage->rules) {
        AUTO_STRBUF line = {0};

        if (rule->origin == ORIGIN_EVENT && action_permits(rule->action) &&
            an_input_grants(request, &rule->pattern, false) &&
            !an_input_grants(request, &rule->pattern, true)) {
            notation_format(&rule->pattern, &line);
            strbuf_add(&line, " while serving");
            add_caller(&request->events, &rule->pattern, &line);
            strv_push(&additions->capabilities, line.data);
        }
    }
}

void additions_find(const struct gen_request *request,
                    const struct profile *profile, struct additions *additions)
{
    list_calls(request, profile, additions);
    if (profile->serving) {
        list_serving_calls(request, profile->serving, additions);
    }
    array_each(rule, &profile->access.from_events) {
        bool known = false;

        array_each(input, &request->profiles) {
            known |= access_set_has(&input->access.rules, rule);
        }
        if (!known) {
            *array_push(&additions->capabilities) = access_format(rule);
        }
    }
}

void additions_done(struct additions *additions)
{
    strv_done(&additions->capabilities);
    strv_done(&additions->harmless);
    strv_done(&additions->refused);
}
