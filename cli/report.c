#include "cli/report.h"

#include "cli/cli.h"
#include "lib/util/json_out.h"

void report_say_why(const char *reason, const frame_list *frames)
{
    AUTO_STRBUF stack = {0};

    stack_describe(frames, &stack);
    cli_detail("%s", reason);
    if (stack.length) {
        cli_detail("at %s", stack.data);
    }
}

void report_say(const char *verb, const struct violation *violation)
{
    AUTO_STRBUF call = {0};

    violation_describe(violation, &call);
    cli_say("%s %s", verb, call.data);
    report_say_why(violation->reason, &violation->stack);
}

const struct event *report_find_fatal(const event_list *events)
{
    const struct event *last =
        events->count ? &events->items[events->count - 1] : NULL;

    return last && action_is_fatal(last->action) ? last : NULL;
}

/* NULL if there were no limits. */
static json_object *describe_limits(const struct limits_outcome *account)
{
    json_object *limits = NULL;

    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        if (account->mechanisms[limit]) {
            limits = limits ?: json_new_object();
            json_set(limits, limit_names[limit],
                     json_new_string(account->mechanisms[limit]));
        }
    }
    return limits;
}

int report_write(struct output *output, struct outcome outcome,
                 const struct limits_outcome *account,
                 const struct event_log *log, const struct error *failure,
                 struct error *error)
{
    const event_list *events = &log->events;
    json_object *document = json_new_object();
    json_object *limits = describe_limits(account);
    const char *result = outcome.signal ? "signalled" : "exited";
    const struct event *last = report_find_fatal(events);
    const bool fatal = last;
    /* In version 1, a violation is always the end of the run. */
    const unsigned version = events->count > fatal || log->unreported ||
                                     limits || (last && last->violation.stage)
                                 ? 2
                                 : 1;
    AUTO_STRBUF content = {0};

    if (fatal || failure) {
        result = fatal ? "violation" : "failed";
    } else if (account->cause) {
        result = "limit";
    }
    json_set(document, "format", json_new_string("snug-report"));
    json_set(document, "version", json_new_unsigned(version));
    json_set(document, "result", json_new_string(result));
    json_set(document, "status",
             json_new_signed(outcome.signal ? 128 + outcome.signal
                                            : outcome.status));
    json_set(document, "signal",
             outcome.signal ? json_new_signed(outcome.signal) : NULL);
    json_set(document, "error",
             json_new_string(failure ? failure->message : NULL));
    if (limits) {
        json_set(document, "cause", json_new_string(account->cause));
        json_set(document, "limits", limits);
    }
    if (log->unreported) {
        json_set(document, "unreported", json_new_string(log->unreported));
    }
    json_object *list = json_set(document, "violations", json_new_array());
    array_each(event, events) {
        json_object *item = json_append(list, json_new_object());

        if (version == 1) {
            violation_to_json(&event->violation, item);
        } else {
            event_to_json(event, item);
            json_set(item, "count", json_new_unsigned(event->count));
        }
    }
    json_finish(document, &content);
    TRY(output_reopen(output, error));
    return output_write(output, FILE_REPORT, &content, error);
}
