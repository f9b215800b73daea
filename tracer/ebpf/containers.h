/* Giving each container its own workload, without its runtime's calls.
 *
 * What a cgroup holds may show only later: a runtime works there before the
 * container exists, and compose names a container after it has started. So the
 * tasks of each standing get a workload for the time being, and at the end
 * those are merged or dropped. */
#pragma once

#include "tracer/ebpf/bpf/shared.h"
#include "tracer/engine/client.h"
#include "tracer/recorder.h"

/* A cgroup, or a container's cgroup with all below it. */
struct container {
    char *cgroup;
    char *id;     /* from the cgroup's name; NULL if that has none */
    bool started; /* snug saw its runtime give it a root */
    bool entered; /* a task of EBPF_CONTAINED has been in it */
    uint32_t workloads[EBPF_STANDINGS]; /* WORKLOAD_DROPPED until needed */
    /* Descriptors of its root and mount namespace, or -1. They keep its
     * programs readable after it has exited. */
    int root;
    int mounts;
};

struct containers {
    struct recorder *recorder;
    struct client client; /* with --container */
    struct lookup by_cgroup;
    ARRAY(struct container *) list;
    uint64_t runtime_calls;
};

/* Takes the path in an event. Returns NULL for a cgroup that does not count. */
struct container *containers_find(struct containers *containers,
                                  const char *cgroup);
/* Returns WORKLOAD_DROPPED for the tasks of a runtime. */
uint32_t containers_choose_workload(struct containers *containers,
                                    struct container *container,
                                    const char *cgroup,
                                    enum ebpf_standing standing);
enum ownership containers_judge(struct containers *containers,
                                const struct container *container);
void container_hold_root(struct container *container, pid_t process);
/* Returns whether to call it again soon. */
bool containers_poll(struct containers *containers, bool command_ended);
/* Whether one that the client started has yet to execute its command. */
bool containers_are_starting(struct containers *containers);
/* Labels the workloads, and tells the recorder which to merge or drop. */
void containers_finish(struct containers *containers);
void containers_done(struct containers *containers);
