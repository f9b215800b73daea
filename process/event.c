#include "process/event.h"

#include "lib/access/notation.h"
#include "lib/trace/trace_json.h"
#include "lib/util/json_out.h"

void event_done(struct event *event)
{
    violation_done(&event->violation);
    free(event->rule);
    free(event->host);
    access_set_done(&event->uses);
}

static json_object *new_time(struct timespec time)
{
    char seconds[sizeof "2026-01-01T00:00:00"] = "";
    struct tm parts = {0};

    gmtime_r(&time.tv_sec, &parts);
    strftime(seconds, sizeof seconds, "%FT%T", &parts);
    AUTO_FREE char *text =
        string_format("%s.%03ldZ", seconds, time.tv_nsec / 1000000);
    return json_new_string(text);
}

void event_to_json(const struct event *event, json_object *object)
{
    AUTO_STRBUF action = {0};

    action_describe(event->action, &action);
    json_set(object, "time", new_time(event->time));
    json_set(object, "action", json_new_string(action.data));
    violation_to_json(&event->violation, object);
    if (event->rule) {
        json_object *access = json_set(object, "access", json_new_object());

        json_set(access, "rule", json_new_string(event->rule));
        json_set(access, "uses", access_to_json(&event->uses));
        json_set(access, "directories", trace_dirs_to_json(event->dirs));
    }
    if (event->host) {
        json_object *host = json_set(object, "host", json_new_object());

        json_set(host, "name", json_new_string(event->host));
        json_set(host, "port",
                 event->port ? json_new_unsigned(event->port) : NULL);
    }
    if (event->full) {
        json_set(object, "full", json_new_flag(true));
    }
}

void event_write_line(const struct event *event, struct strbuf *out)
{
    json_object *object = json_new_object();

    json_set(object, "format", json_new_string(EVENT_FORMAT_NAME));
    json_set(object, "version", json_new_unsigned(EVENT_FORMAT_VERSION));
    event_to_json(event, object);
    /* People sift events with tools that hold numbers as doubles, and those
     * would spoil a whole register. */
    if (event->violation.known) {
        json_set(json_object_object_get(object, "call"), "args",
                 trace_args_to_json(&event->pattern));
    }
    json_finish_line(object, out);
}
