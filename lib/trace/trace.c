#include "lib/trace/trace.h"

#include "lib/util/bisect.h"

#include <string.h>

struct keyed_position {
    struct sighting_key key;
    size_t position;
};

static void workload_done(struct workload *workload)
{
    array_each(program, &workload->programs) {
        free(program->path);
        strv_done(&program->traits);
    }
    free(workload->programs.items);
    strv_done(&workload->incomplete);
    access_set_done(&workload->uses);
    peers_done(&workload->peers);
    base_dirs_done(&workload->dirs);
    strv_done(&workload->imports);
    free(workload->label);
    free(workload->container);
    free(workload->backend);
}

void trace_done(struct trace *trace)
{
    array_each(workload, &trace->workloads) {
        workload_done(workload);
    }
    array_each(sighting, &trace->sightings) {
        free(sighting->workloads.items);
        free(sighting->serving.items);
        free(sighting->program);
        stack_done(&sighting->stack);
    }
    strv_done(&trace->imports);
    free(trace->workloads.items);
    free(trace->sightings.items);
    lookup_done(&trace->positions, free);
    syscall_index_done(&trace->index);
    *trace = (struct trace){0};
}

/* A sighting and a keyed position each start with a key. */
static int compare_keys(const void *first, const void *second)
{
    const struct sighting_key *a = first;
    const struct sighting_key *b = second;

    return ORDER(a->abi, b->abi)
               ?: pattern_compare(&a->pattern, &b->pattern)
               ?: ORDER(a->nscd_probe, b->nscd_probe);
}

struct sighting *trace_find(const struct trace *trace,
                            const struct sighting_key *key)
{
    const struct keyed_position *found =
        lookup_find(&trace->positions, key, compare_keys);

    return found ? &trace->sightings.items[found->position] : NULL;
}

static void index_sighting(struct trace *trace, size_t position)
{
    const struct keyed_position probe = {
        .key = trace->sightings.items[position].key};
    struct keyed_position *kept =
        lookup_add(&trace->positions, &probe, sizeof probe, compare_keys);

    kept->position = position;
    syscall_index_add(&trace->index, &probe.key.pattern, position);
}

void trace_sort(struct trace *trace)
{
    array_sort(&trace->sightings, compare_keys);
    syscall_index_done(&trace->index);
    for (size_t i = 0; i < trace->sightings.count; i++) {
        index_sighting(trace, i);
    }
}

bool workload_list_add(workload_list *list, uint32_t workload)
{
    const size_t at = array_bisect(item, list, *item < workload);

    if (at < list->count && list->items[at] == workload) {
        return false;
    }
    uint32_t *last = array_push(list);
    uint32_t *place = &list->items[at];
    memmove(place + 1, place, (size_t)(last - place) * sizeof *place);
    *place = workload;
    return true;
}

struct sighting *trace_note(struct trace *trace, const struct sighting_key *key,
                            uint32_t workload, const char *program)
{
    struct sighting *sighting = trace_find(trace, key);

    if (!sighting) {
        if (trace->sightings.count == TRACE_SIGHTING_LIMIT) {
            return NULL;
        }
        sighting = array_push(&trace->sightings);
        *sighting =
            (struct sighting){.key = *key, .program = string_copy(program)};
        index_sighting(trace, trace->sightings.count - 1);
    }
    workload_list_add(&sighting->workloads, workload);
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
    strv_merge(&trace->imports, &other->imports);
    trace->imports_whole =
        other->imports_whole && (!first || trace->imports_whole);
    array_each(sighting, &other->sightings) {
        const struct sighting *known = trace_find(trace, &sighting->key);
        int failure = known && !known->failure ? 0 : sighting->failure;

        array_each(workload, &sighting->workloads) {
            if (!trace_note(trace, &sighting->key, first + *workload,
                            sighting->program)) {
                return error_set(error, E2BIG, "more than %d distinct calls",
                                 TRACE_SIGHTING_LIMIT);
            }
        }
        struct sighting *merged = trace_find(trace, &sighting->key);
        if (merged) {
            merged->failure = failure;
            array_each(workload, &sighting->serving) {
                workload_list_add(&merged->serving, first + *workload);
            }
        }
        if (merged && merged->stack.count == 0 && sighting->stack.count) {
            free(merged->program);
            merged->program = TAKE(sighting->program, NULL);
            merged->stack = TAKE(sighting->stack, (frame_list){0});
        }
    }
    return 0;
}

const char *trace_find_loss(const struct trace *trace)
{
    array_each(workload, &trace->workloads) {
        if (workload->incomplete.count) {
            return workload->incomplete.items[0];
        }
    }
    return NULL;
}

const struct workload *trace_find_unstaged(const struct trace *trace)
{
    const struct pattern listen = {.syscall = syscall_by_name("listen")};

    array_each(position, syscall_index_find(&trace->index, &listen)) {
        const struct sighting *sighting = &trace->sightings.items[*position];

        array_each(user, &sighting->workloads) {
            const struct workload *workload = &trace->workloads.items[*user];

            if (!workload->life.listened && !workload->attached &&
                abis[sighting->key.abi].machine == sighting->key.abi) {
                return workload;
            }
        }
    }
    return NULL;
}

bool trace_serves_with(const struct trace *trace,
                       const struct sighting *sighting)
{
    array_each(user, &sighting->workloads) {
        if (trace->workloads.items[*user].attached) {
            return true;
        }
    }
    return sighting->serving.count > 0;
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

bool trace_fall_back(const struct pattern *pattern, struct pattern *ret_older)
{
    const struct syscall *syscall = pattern->syscall;

    if (!syscall || !syscall->fall_back || !pattern_is_conditional(pattern)) {
        return false;
    }
    *ret_older =
        (struct pattern){.syscall = syscall_by_name(syscall->fall_back)};
    ret_older->conditions[ret_older->syscall->filtered[0].index] =
        pattern->conditions[syscall->filtered[0].index];
    return true;
}

void trace_find_uses(const struct trace *trace, const struct pattern *pattern,
                     position_list *uses)
{
    const position_list *positions = syscall_index_find(&trace->index, pattern);

    array_each(position, positions) {
        const struct sighting_key *key = &trace->sightings.items[*position].key;

        if (!key->nscd_probe && pattern_overlaps(pattern, &key->pattern)) {
            *array_push(uses) = *position;
        }
    }
}

void trace_name_users(const struct trace *trace, const position_list *uses,
                      struct strset *labels)
{
    AUTO_FREE bool *listed =
        memory_zeroed(trace->workloads.count, sizeof *listed);

    array_each(position, uses) {
        array_each(workload, &trace->sightings.items[*position].workloads) {
            if (!TAKE(listed[*workload], true)) {
                strset_add(labels, trace->workloads.items[*workload].label);
            }
        }
    }
}
