/* No filtered bit differs between x86-64 and arm64: the open flags that do,
 * such as O_DIRECTORY, lie outside the mask. So only names need translating. */
#include "gen/translate.h"

#include "lib/syscall/notation.h"

enum {
    NAMES_SHOWN = 8
};

/* Adds two patterns for each call that has a counterpart on arm64: first the
 * source machine's, and then the target's. */
static int parse_pairs(enum abi target, pattern_list *sides,
                       struct error *error)
{
    bool to_arm = target == ABI_AARCH64;

    for (size_t i = 0; i < syscall_count; i++) {
        const char *x86 = syscalls[i].arm64_for ?: syscalls[i].name;
        const char *arm = syscalls[i].arm64;

        if (arm) {
            TRY(notation_parse(to_arm ? x86 : arm, sides, error));
            TRY(notation_parse(to_arm ? arm : x86, sides, error));
        }
    }
    return 0;
}

static void translate_pattern(const struct pattern *pattern, enum abi target,
                              const pattern_list *sides, pattern_list *results)
{
    if (pattern->syscall &&
        pattern->syscall->numbers[target] != SYSCALL_ABSENT) {
        *array_push(results) = *pattern;
    }
    for (size_t i = 0; i < sides->count; i += 2) {
        const struct pattern *from = &sides->items[i];
        struct pattern to = sides->items[i + 1];

        if (!pattern_overlaps(from, pattern)) {
            continue;
        }
        if (syscall_filtered_count(from->syscall) &&
            syscall_filtered_count(to.syscall)) {
            to.conditions[to.syscall->filtered[0].index] =
                pattern->conditions[from->syscall->filtered[0].index];
        }
        *array_push(results) = to;
    }
}

static void note_as(struct trace *trace, const struct sighting *source,
                    const struct pattern *pattern)
{
    const struct sighting_key key = {trace->architecture, *pattern,
                                     source->key.nscd_probe};
    struct sighting *noted = NULL;

    array_each(workload, &source->workloads) {
        noted = trace_note(trace, &key, *workload, NULL);
    }
    for (size_t i = 0; noted && i < source->serving.count; i++) {
        workload_list_add(&noted->serving, source->serving.items[i]);
    }
}

int translate_trace(struct trace *trace, enum abi target, const char *path,
                    notify_fn *warn, struct error *error)
{
    AUTO_TRACE source = TAKE(*trace, (struct trace){.architecture = target});
    AUTO_ARRAY pattern_list sides = {0};
    AUTO_STRSET lost = {0};
    AUTO_STRBUF list = {0};

    trace->workloads = TAKE(source.workloads, trace->workloads);
    trace->imports = TAKE(source.imports, trace->imports);
    trace->imports_whole = source.imports_whole;
    TRY(parse_pairs(target, &sides, error));
    array_each(sighting, &source.sightings) {
        AUTO_ARRAY pattern_list results = {0};
        AUTO_STRBUF call = {0};

        if (sighting->key.abi == source.architecture) {
            translate_pattern(&sighting->key.pattern, target, &sides, &results);
        }
        if (results.count == 0) {
            notation_format(&sighting->key.pattern, &call);
            strset_add(&lost, call.data);
        }
        array_each(result, &results) {
            note_as(trace, sighting, result);
        }
    }
    warn("%s is translated from %s to %s, where the tool may differ; run snug "
         "check there",
         path, abi_names[source.architecture], abi_names[target]);
    strv_join(&lost.list, NAMES_SHOWN, &list);
    if (lost.list.count) {
        warn("%s has no counterpart of %s", abi_names[target], list.data);
    }
    array_each(workload, &trace->workloads) {
        if (workload->access) {
            warn(
                "paths in file rules are not translated, such as the loader's");
            break;
        }
    }
    return 0;
}
