#include "lib/trace/regroup.h"

static struct program *find_program(const struct workload *workload,
                                    const char *path)
{
    array_each(program, &workload->programs) {
        if (string_equal(program->path, path)) {
            return program;
        }
    }
    return NULL;
}

static void merge_workload(struct workload *whole, const struct workload *part)
{
    whole->calls += part->calls;
    whole->calls_lower_bound |= part->calls_lower_bound;
    whole->attached &= part->attached;
    life_merge(&whole->life, &part->life);
    whole->imports_whole &= part->imports_whole;
    strv_merge(&whole->incomplete, &part->incomplete);
    strv_merge(&whole->imports, &part->imports);
    array_each(program, &part->programs) {
        struct program *same = find_program(whole, program->path);

        if (!same && whole->programs.count < TRACE_PROGRAM_LIMIT) {
            array_push(&whole->programs)->path = string_copy(program->path);
        }
        same = same ?: &whole->programs.items[whole->programs.count - 1];
        array_each(trait, &program->traits) {
            strv_add(&same->traits, *trait);
        }
    }
}

/* A site in a program that only dropped workloads ran would mislead. */
static void move_sighting(struct trace *trace, struct sighting *old,
                          const uint32_t *positions)
{
    struct sighting *moved = NULL;
    bool has_site = true;

    array_each(workload, &old->workloads) {
        has_site &= positions[*workload] != WORKLOAD_DROPPED;
    }
    array_each(workload, &old->workloads) {
        uint32_t position = positions[*workload];

        if (position != WORKLOAD_DROPPED) {
            moved = trace_note(trace, &old->key, position, NULL);
            moved->failure = old->failure;
            has_site =
                has_site ||
                (old->program &&
                 find_program(&trace->workloads.items[position], old->program));
        }
    }
    /* A thread's calls count as serving, but only in what proves a server. */
    array_each(workload, &old->serving) {
        const uint32_t position = positions[*workload];

        if (moved && position != WORKLOAD_DROPPED &&
            trace->workloads.items[position].life.ready) {
            workload_list_add(&moved->serving, position);
        }
    }
    if (moved && has_site) {
        moved->program = TAKE(old->program, NULL);
        moved->stack = TAKE(old->stack, (frame_list){0});
    }
}

void trace_regroup(struct trace *trace, const uint32_t *targets)
{
    AUTO_TRACE old = TAKE(*trace, (struct trace){0});
    AUTO_FREE uint32_t *positions =
        memory_zeroed(old.workloads.count + 1, sizeof *positions);

    /* A merged workload may no longer say that it was attached to. */
    array_each(sighting, &old.sightings) {
        array_each(user, &sighting->workloads) {
            if (old.workloads.items[*user].attached) {
                workload_list_add(&sighting->serving, *user);
            }
        }
    }
    trace->architecture = old.architecture;
    trace->imports = TAKE(old.imports, (strv){0});
    trace->imports_whole = old.imports_whole;
    for (uint32_t i = 0; i < old.workloads.count; i++) {
        struct workload *workload = &old.workloads.items[i];

        if (targets[i] == WORKLOAD_DROPPED) {
            positions[i] = WORKLOAD_DROPPED;
        } else if (targets[i] == i) {
            positions[i] = (uint32_t)trace->workloads.count;
            *array_push(&trace->workloads) =
                TAKE(*workload, (struct workload){0});
        } else {
            positions[i] = positions[targets[i]];
            merge_workload(&trace->workloads.items[positions[i]], workload);
        }
    }
    array_each(sighting, &old.sightings) {
        move_sighting(trace, sighting, positions);
    }
    trace_sort(trace);
}

void trace_gather_imports(struct trace *trace)
{
    strv_done(&trace->imports);
    trace->imports_whole = true;
    array_each(workload, &trace->workloads) {
        strv_merge(&trace->imports, &workload->imports);
        trace->imports_whole &= workload->imports_whole;
    }
}

void trace_pick(struct trace *trace, const strv *labels, struct strset *used)
{
    AUTO_FREE uint32_t *targets =
        memory_zeroed(trace->workloads.count + 1, sizeof *targets);
    bool all_containers = true;

    for (uint32_t i = 0; i < trace->workloads.count; i++) {
        const struct workload *workload = &trace->workloads.items[i];

        targets[i] = WORKLOAD_DROPPED;
        array_each(label, labels) {
            if (string_equal(workload->label, *label) ||
                (workload->container &&
                 string_equal(workload->container, *label))) {
                targets[i] = i;
                all_containers &= workload->container != NULL;
                strset_add(used, *label);
            }
        }
    }
    trace_regroup(trace, targets);
    if (all_containers) {
        trace_gather_imports(trace);
    }
}
