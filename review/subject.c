#include "lib/profile/profile_json.h"
#include "lib/profile/wrapper.h"
#include "lib/trace/trace_json.h"
#include "process/host.h"
#include "review/review.h"

const struct plan *subject_view(const struct subject *subject, unsigned view)
{
    const struct plan *whole = &subject->plans[ENFORCER_SNUG];

    return view == VIEW_SERVING ? whole->serving ?: whole
                                : &subject->plans[view];
}

json_object *subject_name_enforcers(unsigned views)
{
    static const char *const names[VIEW_COUNT] = {
        [ENFORCER_SNUG] = "snug run",
        [ENFORCER_ENGINE] = "container",
        [VIEW_SERVING] = "while serving"};
    json_object *list = json_new_array();

    for (unsigned view = 0; view < VIEW_COUNT; view++) {
        if (views & (1U << view)) {
            json_append(list, json_new_string(names[view]));
        }
    }
    return list;
}

int subject_plan(struct subject *subject, notify_fn *warn, struct error *error)
{
    const struct host host = host_assume(subject->profile.machine);

    for (enum enforcer enforcer = 0; enforcer < ENFORCER_COUNT; enforcer++) {
        const struct plan_options options = {
            .enforcer = enforcer,
            .name = subject->path,
            .warn = enforcer == ENFORCER_SNUG ? warn : notify_nobody};

        TRY(plan_build(&subject->profile, &host, &options,
                       &subject->plans[enforcer], error));
    }
    return 0;
}

/* The audit looks at the profile's own keys, whatever was around them. */
static int take_body(const struct node *body, void *context,
                     struct error *error)
{
    json_object **kept = context;

    (void)error;
    *kept = json_object_get(body->value);
    return 0;
}

int subject_load(const char *path, enum subject_kind kind, notify_fn *warn,
                 struct subject *subject, struct error *error)
{
    json_object *body = NULL;

    subject->path = path;
    TRY(document_load(path, warn, &subject->document, error));
    if (kind == SUBJECT_TRACE ||
        (kind == SUBJECT_EITHER && trace_recognise(subject->document))) {
        return trace_read(subject->document, path, &subject->trace, error);
    }
    TRY(profile_read(subject->document, path, warn, &subject->profile, error));
    TRY(wrapper_open(subject->document, path, notify_nobody, take_body, &body,
                     error));
    json_object_put(subject->document);
    subject->document = body;
    return subject_plan(subject, warn, error);
}

void subject_done(struct subject *subject)
{
    for (enum enforcer enforcer = 0; enforcer < ENFORCER_COUNT; enforcer++) {
        plan_done(&subject->plans[enforcer]);
    }
    profile_done(&subject->profile);
    trace_done(&subject->trace);
    json_object_put(subject->document);
}
