#include "process/violation.h"

#include "lib/access/notation.h"
#include "lib/syscall/describe.h"
#include "lib/syscall/notation.h"
#include "lib/util/json_out.h"
#include "process/proc.h"

#include <string.h>

enum {
    VALUES_SHOWN = 8,
    PATH_BYTES_SHOWN = 256,
};

/* The tool chose these bytes, so none may end the quotes or the line. */
static char *quote_path(pid_t thread, uint64_t address)
{
    char raw[PATH_BYTES_SHOWN + 1] = "";
    ssize_t length = proc_read_memory(thread, address, raw, sizeof raw);
    AUTO_STRBUF quoted = {0};

    if (length <= 0) {
        return NULL;
    }
    bool whole = memchr(raw, '\0', (size_t)length);
    raw[PATH_BYTES_SHOWN] = '\0';
    AUTO_FREE char *encoded = path_escape(raw);
    for (char *rest = encoded; rest;) {
        const char *part = strsep(&rest, "\"");

        strbuf_add(&quoted, "%s%s", part, rest ? "\\x22" : "");
    }
    return string_format("\"%s\"%s", strbuf_string(&quoted),
                         whole ? "" : "...");
}

struct violation violation_capture(const struct task *task,
                                   const struct call *call)
{
    const pid_t process = task->process;
    const pid_t thread = task->id;
    struct violation violation = {.known = call != NULL,
                                  .call = call ? *call : (struct call){0},
                                  .stage = task->stage,
                                  .process = process,
                                  .thread = thread,
                                  .name = proc_name(process),
                                  .program = proc_link(thread, "exe")};

    for (unsigned i = 0; call && i < SYSCALL_ARGUMENTS; i++) {
        uint64_t width = abis[call->abi].compat ? UINT32_MAX : UINT64_MAX;

        if (describe_is_path(call, i)) {
            violation.paths[i] = quote_path(thread, call->arguments[i] & width);
        }
    }
    return violation;
}

void violation_done(struct violation *violation)
{
    for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
        free(violation->paths[i]);
    }
    free(violation->name);
    free(violation->program);
    free(violation->reason);
    stack_done(&violation->stack);
    *violation = (struct violation){0};
}

void violations_done(violation_list *violations)
{
    array_each(violation, violations) {
        violation_done(violation);
    }
    free(violations->items);
    *violations = (violation_list){0};
}

/* The first argument that the clause does not admit. */
static unsigned find_mismatch(const struct clause *clause,
                              const struct call *call)
{
    unsigned index = 0;

    while (index < SYSCALL_ARGUMENTS &&
           condition_holds(&clause->pattern.conditions[index],
                           call->arguments[index])) {
        index++;
    }
    return index;
}

/* Speaks of the argument on which the closest rules fail. */
static void explain_values(struct clause_span span, const struct call *call,
                           const char *name, struct strbuf *out)
{
    AUTO_STRV values = {0};
    const struct clause *closest = NULL;
    unsigned index = 0;

    array_each(clause, &span) {
        unsigned mismatch = find_mismatch(clause, call);
        AUTO_STRBUF value = {0};

        if (mismatch == SYSCALL_ARGUMENTS) {
            strbuf_add(out, "the profile forbids ");
            notation_format(&clause->pattern, out);
            return;
        }
        if (!action_permits(clause->action) || mismatch < index) {
            continue;
        }
        if (mismatch > index) {
            strv_done(&values);
        }
        index = mismatch;
        closest = clause;
        notation_format_condition(&clause->pattern, index, &value);
        strv_add(&values, value.data);
    }
    strbuf_add(out, "the profile %s %s", closest ? "allows" : "does not allow",
               name);
    for (unsigned i = 0; closest && i < index; i++) {
        if (condition_is_set(&closest->pattern.conditions[i])) {
            strbuf_add(out, " with ");
            notation_format_condition(&closest->pattern, i, out);
        }
    }
    if (closest) {
        strbuf_add(out, " only for ");
        strv_sort(&values);
        strv_join(&values, VALUES_SHOWN, out);
    }
}

void violation_explain(struct violation *violation, const struct plan *plan)
{
    const struct call *call = &violation->call;
    const struct plan *deciding = plan_deciding(plan, violation->stage, call);
    const struct policy *policy = plan_policy(deciding);
    AUTO_STRBUF reason = {0};
    AUTO_STRBUF name = {0};

    if (!violation->known) {
        strbuf_add(&reason, "its process ended before the call could be read");
    } else if (!(policy->abis & ABI_BIT(call->abi))) {
        strbuf_add(&reason, "the profile allows no %s calls",
                   abi_names[call->abi]);
    } else if (deciding != plan && action_permits(plan_verdict(plan, call))) {
        strbuf_add(&reason, "this call was allowed only at start-up, and the "
                            "process is serving");
    } else {
        strbuf_add(&reason, "%s", deciding != plan ? "while serving, " : "");
        describe_name(syscall_by_number(call->abi, call->number), call->number,
                      &name);
        explain_values(policy_clauses(policy, call->abi, call->number), call,
                       name.data, &reason);
    }
    violation->reason = strbuf_take(&reason);
}

void violation_describe(const struct violation *violation, struct strbuf *out)
{
    if (violation->known) {
        describe_call_with(&violation->call, violation->paths, out);
    } else {
        strbuf_add(out, "a call");
    }
    strbuf_add(out, " in %s (pid %d)", violation->name, violation->process);
}

static json_object *new_call(const struct violation *violation)
{
    const struct call *call = &violation->call;
    const struct syscall *syscall = syscall_by_number(call->abi, call->number);
    const struct pattern pattern = pattern_of_call(call);
    json_object *object = json_new_object();
    AUTO_STRBUF text = {0};
    AUTO_STRBUF rule = {0};

    describe_call_with(call, violation->paths, &text);
    notation_format(&pattern, &rule);
    json_set(object, "text", json_new_string(text.data));
    json_set(object, "abi", json_new_string(abi_names[call->abi]));
    json_set(object, "name", json_new_string(syscall ? syscall->name : NULL));
    json_set(object, "number", json_new_unsigned(call->number));
    json_set(object, "rule", json_new_string(syscall ? rule.data : NULL));
    json_object *arguments = json_set(object, "args", json_new_array());
    for (unsigned i = 0; i < describe_argument_count(call); i++) {
        json_object *item = json_append(arguments, json_new_object());
        AUTO_STRBUF value = {0};

        describe_argument(call, i, &value);
        json_set(item, "value", json_new_unsigned(call->arguments[i]));
        json_set(item, "text",
                 json_new_string(violation->paths[i] ?: value.data));
    }
    return object;
}

void violation_to_json(const struct violation *violation, json_object *object)
{
    json_set(object, "call", violation->known ? new_call(violation) : NULL);
    json_set(object, "reason", json_new_string(violation->reason));
    if (violation->stage) {
        json_set(object, "stage",
                 json_new_string(stage_names[violation->stage]));
    }
    json_set(object, "pid", json_new_signed(violation->process));
    json_set(object, "tid", json_new_signed(violation->thread));
    json_set(object, "process", json_new_string(violation->name));
    json_set(object, "program", json_new_string(violation->program));
    json_set(object, "stack", stack_to_json(&violation->stack));
}
