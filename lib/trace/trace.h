/* What happened: workloads, and each distinct call that they made. */
#pragma once

#include "lib/access/set.h"
#include "lib/syscall/index.h"
#include "lib/trace/life.h"
#include "lib/trace/peers.h"
#include "lib/trace/stack.h"

enum {
    TRACE_SIGHTING_LIMIT = 65536,
    TRACE_WORKLOAD_LIMIT = 65536,
    TRACE_PROGRAM_LIMIT = 4096,
};

struct program {
    char *path;
    strv traits; /* its libc and runtime: "glibc", "go", ... */
};

struct workload {
    char *label;
    char *container; /* its name, where each container has a workload */
    char *backend;
    uint64_t calls;
    bool calls_lower_bound; /* repeats went uncounted */
    bool attached;          /* it was running already, so start-up is missing */
    struct life life;
    strv incomplete; /* each way in which calls may have been missed */
    ARRAY(struct program) programs;
    /* Its share of the trace's two fields, stored for a container alone. */
    strv imports;
    bool imports_whole;
    bool access; /* its uses were recorded */
    struct base_dirs dirs;
    struct access_set uses;
    struct peers peers;
};

/* What tells one sighting from another. */
struct sighting_key {
    enum abi abi;
    /* A condition on an ARGUMENT_POINTED holds the flags that it pointed to. */
    struct pattern pattern;
    bool nscd_probe; /* libc looking for the name service cache */
};

/* Positions in the trace's workloads, in order. */
typedef ARRAY(uint32_t) workload_list;

struct sighting {
    struct sighting_key key;
    workload_list workloads;
    workload_list serving; /* those of them that made it while serving */
    char *program;         /* where it was first seen; may be NULL */
    frame_list stack;
    /* If every such call failed, the errno of the last. Zero if one did not, or
     * if that is unknown; negative while a tracer awaits the first result. */
    int failure;
};

struct trace {
    enum abi architecture;
    ARRAY(struct workload) workloads;
    ARRAY(struct sighting) sightings;
    /* The calls that its programs can make, sorted. */
    strv imports;
    bool imports_whole;      /* no program is missing from them */
    struct lookup positions; /* of the sightings, by key */
    struct syscall_index index;
};

#define AUTO_TRACE CLEANUP(trace_done) struct trace

void trace_done(struct trace *trace);
struct sighting *trace_find(const struct trace *trace,
                            const struct sighting_key *key);
/* Notes that a workload made a call. Returns NULL once the trace is full. */
struct sighting *trace_note(struct trace *trace, const struct sighting_key *key,
                            uint32_t workload, const char *program);
/* Returns whether the workload is new to the list. */
bool workload_list_add(workload_list *list, uint32_t workload);
/* Moves the workloads of another trace to the end of this one. */
int trace_absorb(struct trace *trace, struct trace *other, struct error *error);
/* Puts the sightings in order of their keys, after notes or absorbing. */
void trace_sort(struct trace *trace);
/* One way in which a workload is incomplete, or NULL. */
const char *trace_find_loss(const struct trace *trace);
/* A workload that listened, but does not say which calls came once it was
 * ready; or NULL. One that was attached to counts as serving throughout. */
const struct workload *trace_find_unstaged(const struct trace *trace);
/* Whether any workload made the call while serving. */
bool trace_serves_with(const struct trace *trace,
                       const struct sighting *sighting);
/* For a sorted trace. */
size_t trace_count_syscalls(const struct trace *trace);
/* The older call that stands in for a sighting of clone3 or openat2. Returns
 * false if there is none, or if the flags are unknown. */
bool trace_fall_back(const struct pattern *pattern, struct pattern *ret_older);
/* Adds the sightings of the pattern's calls that were not probes of nscd. */
void trace_find_uses(const struct trace *trace, const struct pattern *pattern,
                     position_list *uses);
/* The labels of the workloads behind those sightings. */
void trace_name_users(const struct trace *trace, const position_list *uses,
                      struct strset *labels);
