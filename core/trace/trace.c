#include "core/trace/trace.h"

#include <string.h>

static void workload_done(struct workload *workload)
{
    array_each(program, &workload->programs) {
        free(program->path);
        words_done(&program->traits);
    }
    free(workload->programs.items);
    words_done(&workload->incomplete);
    words_done(&workload->uses);
    places_done(&workload->places);
    free(workload->label);
    free(workload->backend);
}

void trace_done(struct trace *trace)
{
    array_each(workload, &trace->workloads) {
        workload_done(workload);
    }
    array_each(sighting, &trace->sightings) {
        free(sighting->workloads.items);
        free(sighting->program);
        stack_done(&sighting->stack);
    }
    free(trace->workloads.items);
    free(trace->sightings.items);
    *trace = (struct trace){0};
}

static int compare_keys(const struct sighting_key *a,
                        const struct sighting_key *b)
{
    return ORDER(a->abi, b->abi)
               ?: pattern_compare(&a->pattern, &b->pattern)
               ?: ORDER(a->nscd_probe, b->nscd_probe);
}

static size_t position(const struct trace *trace,
                       const struct sighting_key *key)
{
    size_t low = 0;
    size_t high = trace->sightings.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (compare_keys(&trace->sightings.items[middle].key, key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct sighting *trace_find(const struct trace *trace,
                            const struct sighting_key *key)
{
    size_t at = position(trace, key);

    if (at == trace->sightings.count ||
        compare_keys(&trace->sightings.items[at].key, key) != 0) {
        return NULL;
    }
    return &trace->sightings.items[at];
}

static struct sighting *insert(struct trace *trace,
                               const struct sighting_key *key)
{
    size_t at = position(trace, key);
    struct sighting *last = array_push(&trace->sightings);
    struct sighting *sighting = &trace->sightings.items[at];

    memmove(sighting + 1, sighting, (size_t)(last - sighting) * sizeof *last);
    *sighting = (struct sighting){.key = *key};
    return sighting;
}

struct sighting *trace_note(struct trace *trace, const struct sighting_key *key,
                            uint32_t workload, const char *program)
{
    struct sighting *sighting = trace_find(trace, key);

    if (!sighting) {
        if (trace->sightings.count == TRACE_SIGHTING_LIMIT) {
            return NULL;
        }
        sighting = insert(trace, key);
        sighting->program = program ? string_copy(program) : NULL;
    }
    size_t count = sighting->workloads.count;
    if (count == 0 || sighting->workloads.items[count - 1] != workload) {
        *array_push(&sighting->workloads) = workload;
    }
    return sighting;
}

int trace_absorb(struct trace *trace, struct trace *other, struct error *error)
{
    uint32_t first = (uint32_t)trace->workloads.count;

    if (first > 0 && trace->architecture != other->architecture) {
        error_describe(error, 0, "a trace from %s cannot join one from %s",
                       abi_names[other->architecture],
                       abi_names[trace->architecture]);
        error_advise(error, "keep one file for each architecture");
        return -EINVAL;
    }
    if (first + other->workloads.count > TRACE_WORKLOAD_LIMIT) {
        return error_set(error, E2BIG, "more than %d workloads",
                         TRACE_WORKLOAD_LIMIT);
    }
    trace->architecture = other->architecture;
    array_each(workload, &other->workloads) {
        *array_push(&trace->workloads) = TAKE(*workload, (struct workload){0});
    }
    array_each(sighting, &other->sightings) {
        array_each(workload, &sighting->workloads) {
            if (!trace_note(trace, &sighting->key, first + *workload,
                            sighting->program)) {
                return error_set(error, E2BIG, "more than %d distinct calls",
                                 TRACE_SIGHTING_LIMIT);
            }
        }
        struct sighting *merged = trace_find(trace, &sighting->key);
        if (merged && merged->stack.count == 0 && sighting->stack.count) {
            free(merged->program);
            merged->program = TAKE(sighting->program, NULL);
            merged->stack = TAKE(sighting->stack, (frame_list){0});
        }
    }
    return 0;
}

size_t trace_count_syscalls(const struct trace *trace)
{
    const struct sighting_key *last = NULL;
    size_t count = 0;

    array_each(sighting, &trace->sightings) {
        count += !last || last->abi != sighting->key.abi ||
                 !pattern_same_syscall(&last->pattern, &sighting->key.pattern);
        last = &sighting->key;
    }
    return count;
}

void trace_find_users(const struct trace *trace, const struct pattern *pattern,
                      word_list *labels)
{
    AUTO_FREE bool *listed =
        memory_zeroed(trace->workloads.count, sizeof *listed);

    array_each(sighting, &trace->sightings) {
        if (sighting->key.nscd_probe ||
            !pattern_overlaps(pattern, &sighting->key.pattern)) {
            continue;
        }
        array_each(workload, &sighting->workloads) {
            if (!TAKE(listed[*workload], true)) {
                *array_push(labels) =
                    string_copy(trace->workloads.items[*workload].label);
            }
        }
    }
    words_drop_repeats(labels);
}
