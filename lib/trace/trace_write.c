#include "lib/access/notation.h"
#include "lib/syscall/notation.h"
#include "lib/trace/trace_json.h"
#include "lib/util/json_out.h"

json_object *trace_dirs_to_json(const struct base_dirs *dirs)
{
    json_object *object = json_new_object();

    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        const char *raw = dirs->paths[i];
        AUTO_FREE char *path = raw ? path_escape(raw) : NULL;

        json_set(object, access_base_names[i] + 1, json_new_string(path));
    }
    return object;
}

static json_object *new_workload(const struct workload *workload)
{
    json_object *object = json_new_object();

    json_set(object, "label", json_new_string(workload->label));
    if (workload->container) {
        json_set(object, "container", json_new_string(workload->container));
        json_set(object, "imports", json_new_strv(&workload->imports));
        json_set(object, "importsWhole",
                 json_new_flag(workload->imports_whole));
    }
    json_set(object, "backend", json_new_string(workload->backend));
    json_set(object, "calls", json_new_unsigned(workload->calls));
    if (workload->calls_lower_bound) {
        json_set(object, "callsLowerBound", json_new_flag(true));
    }
    if (workload->attached) {
        json_set(object, "attached", json_new_flag(true));
    }
    life_write(&workload->life, object);
    if (workload->incomplete.count) {
        json_set(object, "incomplete", json_new_strv(&workload->incomplete));
    }
    json_object *programs = json_set(object, "programs", json_new_array());
    array_each(program, &workload->programs) {
        json_object *item = json_append(programs, json_new_object());

        json_set(item, "path", json_new_string(program->path));
        json_set(item, "traits", json_new_strv(&program->traits));
    }
    if (workload->access) {
        json_set(object, "directories", trace_dirs_to_json(&workload->dirs));
        json_set(object, "access", access_to_json(&workload->uses));
    }
    peers_write(&workload->peers, object);
    return object;
}

json_object *trace_args_to_json(const struct pattern *pattern)
{
    json_object *array = json_new_array();

    for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
        const struct condition *condition = &pattern->conditions[i];
        AUTO_STRBUF text = {0};

        if (!condition_is_set(condition)) {
            continue;
        }
        json_object *item = json_append(array, json_new_object());
        notation_format_condition(pattern, i, &text);
        json_set(item, "index", json_new_unsigned(i));
        /* Tools that hold numbers as doubles would spoil a mask of 64 ones. */
        if (condition->mask != UINT64_MAX) {
            json_set(item, "mask", json_new_unsigned(condition->mask));
        }
        json_set(item, "value", json_new_unsigned(condition->value));
        json_set(item, "text", json_new_string(text.data));
    }
    return array;
}

static json_object *new_positions(const workload_list *list)
{
    json_object *array = json_new_array();

    array_each(workload, list) {
        json_append(array, json_new_unsigned(*workload));
    }
    return array;
}

static json_object *new_sighting(const struct sighting *sighting)
{
    const struct sighting_key *key = &sighting->key;
    const struct syscall *syscall = key->pattern.syscall;
    json_object *object = json_new_object();

    json_set(object, "abi", json_new_string(abi_names[key->abi]));
    json_set(object, "name", json_new_string(syscall ? syscall->name : NULL));
    json_set(object, "number",
             json_new_unsigned(syscall ? syscall_number(syscall, key->abi)
                                       : key->pattern.number));
    if (pattern_is_conditional(&key->pattern)) {
        json_set(object, "args", trace_args_to_json(&key->pattern));
    }
    if (key->nscd_probe) {
        json_set(object, "purpose", json_new_string(TRACE_PURPOSE_NSCD));
    }
    if (sighting->failure > 0) {
        json_set(object, "failed",
                 json_new_string(errno_name((unsigned)sighting->failure)));
    }
    json_set(object, "workloads", new_positions(&sighting->workloads));
    if (sighting->serving.count) {
        json_set(object, "serving", new_positions(&sighting->serving));
    }
    if (sighting->program) {
        json_object *site = json_set(object, "site", json_new_object());

        json_set(site, "program", json_new_string(sighting->program));
        if (sighting->stack.count) {
            json_set(site, "stack", stack_to_json(&sighting->stack));
        }
    }
    return object;
}

static unsigned oldest_version(const struct trace *trace)
{
    bool newer = trace->imports.count > 0;

    array_each(workload, &trace->workloads) {
        newer |= workload->container || workload->peers.recorded ||
                 workload->calls_lower_bound || workload->life.listened ||
                 access_needs_version_2(&workload->uses);
    }
    array_each(sighting, &trace->sightings) {
        newer |= sighting->failure > 0 || sighting->serving.count;
    }
    return newer ? TRACE_FORMAT_VERSION : 1;
}

void trace_write(const struct trace *trace, struct strbuf *out)
{
    json_object *document = json_new_object();

    json_set(document, "format", json_new_string(TRACE_FORMAT_NAME));
    json_set(document, "version", json_new_unsigned(oldest_version(trace)));
    json_set(document, "architecture",
             json_new_string(abi_names[trace->architecture]));
    json_object *workloads = json_set(document, "workloads", json_new_array());
    array_each(workload, &trace->workloads) {
        json_append(workloads, new_workload(workload));
    }
    if (trace->imports.count) {
        json_set(document, "imports", json_new_strv(&trace->imports));
        json_set(document, "importsWhole", json_new_flag(trace->imports_whole));
    }
    json_object *calls = json_set(document, "calls", json_new_array());
    array_each(sighting, &trace->sightings) {
        json_append(calls, new_sighting(sighting));
    }
    json_finish(document, out);
}
