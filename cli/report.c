#include "cli/report.h"

#include "cli/cli.h"
#include "lib/util/json_out.h"

enum {
    REPORT_VERSION = 1
};

void report_say(const char *verb, const struct violation *violation)
{
    AUTO_STRBUF call = {0};
    AUTO_STRBUF stack = {0};

    violation_describe(violation, &call);
    stack_describe(&violation->stack, &stack);
    cli_say("%s %s", verb, call.data);
    cli_detail("%s", violation->reason);
    if (stack.length) {
        cli_detail("at %s", stack.data);
    }
}

int report_write(struct output *output, struct outcome outcome,
                 const violation_list *violations, const struct error *failure,
                 struct error *error)
{
    json_object *document = json_new_object();
    const char *result = outcome.signal ? "signalled" : "exited";
    AUTO_STRBUF content = {0};

    if (violations->count || failure) {
        result = violations->count ? "violation" : "failed";
    }
    json_set(document, "format", json_new_string("snug-report"));
    json_set(document, "version", json_new_unsigned(REPORT_VERSION));
    json_set(document, "result", json_new_string(result));
    json_set(document, "status",
             json_new_signed(outcome.signal ? 128 + outcome.signal
                                            : outcome.status));
    json_set(document, "signal",
             outcome.signal ? json_new_signed(outcome.signal) : NULL);
    json_set(document, "error",
             json_new_string(failure ? failure->message : NULL));
    json_object *list = json_set(document, "violations", json_new_array());
    array_each(violation, violations) {
        json_append(list, violation_to_json(violation));
    }
    json_finish(document, &content);
    TRY(output_reopen(output, error));
    return output_write(output, FILE_REPORT, &content, error);
}
