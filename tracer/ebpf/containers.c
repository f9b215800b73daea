#include "tracer/ebpf/containers.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static int compare_cgroups(const void *a, const void *b)
{
    return strcmp(((const struct container *)a)->cgroup,
                  ((const struct container *)b)->cgroup);
}

enum ownership containers_judge(struct containers *containers,
                                const struct container *container)
{
    if (!containers->client.command) {
        return OWNERSHIP_OWN;
    }
    return container->id ? client_judge(&containers->client, container->id)
                         : OWNERSHIP_FOREIGN;
}

struct container *containers_find(struct containers *containers,
                                  const char *cgroup)
{
    const char *id = id_find(cgroup);
    AUTO_FREE char *own_id = id ? string_format("%.*s", ID_LENGTH, id) : NULL;
    AUTO_FREE char *top = string_copy(cgroup);

    if (id) {
        *strchrnul(top + (id - cgroup), '/') = '\0';
    }
    struct container probe = {top, own_id, .root = -1, .mounts = -1};
    if (containers_judge(containers, &probe) == OWNERSHIP_FOREIGN) {
        return NULL;
    }
    for (size_t i = 0; i < EBPF_STANDINGS; i++) {
        probe.workloads[i] = WORKLOAD_DROPPED;
    }
    struct container *container = lookup_add(&containers->by_cgroup, &probe,
                                             sizeof probe, compare_cgroups);
    if (container->cgroup == top) {
        top = own_id = NULL;
        *array_push(&containers->list) = container;
    }
    return container;
}

/* A resident of a cgroup further down may be a service of the container's own
 * init. Podman keeps conmon there too, when the id is a pod's. */
static bool is_known_runtime(const struct container *container,
                             const char *cgroup, enum ebpf_standing standing)
{
    return container->id && standing != EBPF_CONTAINED &&
           (standing == EBPF_NEWCOMER ||
            string_equal(cgroup, container->cgroup) ||
            string_equal(string_basename(cgroup), "conmon"));
}

uint32_t containers_choose_workload(struct containers *containers,
                                    struct container *container,
                                    const char *cgroup,
                                    enum ebpf_standing standing)
{
    uint32_t *workload = &container->workloads[standing];

    if (is_known_runtime(container, cgroup, standing)) {
        return WORKLOAD_DROPPED;
    }
    container->entered |= standing == EBPF_CONTAINED;
    if (*workload == WORKLOAD_DROPPED) {
        *workload = recorder_add_workload(containers->recorder);
    }
    return *workload;
}

void container_hold_root(struct container *container, pid_t process)
{
    AUTO_FREE char *root = string_format("/proc/%d/root", process);
    AUTO_FREE char *mounts = string_format("/proc/%d/ns/mnt", process);

    if (container->root < 0) {
        container->root = open(root, O_PATH | O_CLOEXEC);
    }
    if (container->mounts < 0) {
        container->mounts = open(mounts, O_RDONLY | O_CLOEXEC);
    }
}

static void release_root(struct container *container)
{
    descriptor_release(&container->root);
    descriptor_release(&container->mounts);
}

/* A root that is held keeps the container's volumes mounted. */
static bool needs_root(struct containers *containers,
                       const struct container *container)
{
    const char *target = containers->recorder->request->cgroup;

    if (!target) {
        return containers_judge(containers, container) != OWNERSHIP_FOREIGN;
    }
    AUTO_FREE char *path =
        string_format("%s%s", target, strchrnul(container->cgroup + 1, '/'));
    return access(path, F_OK) == 0;
}

bool containers_poll(struct containers *containers, bool command_ended)
{
    bool again = client_poll(&containers->client, command_ended);

    array_each(container, &containers->list) {
        if ((*container)->root >= 0 && !needs_root(containers, *container)) {
            release_root(*container);
        }
    }
    return again;
}

bool containers_are_starting(struct containers *containers)
{
    size_t entered = 0;

    array_each(container, &containers->list) {
        entered += (*container)->entered &&
                   containers_judge(containers, *container) == OWNERSHIP_OWN;
    }
    return entered < client_count_started(&containers->client);
}

/* Returns a new string, or NULL for the target itself and for what is not a
 * container. */
static char *name_container(const struct containers *containers,
                            const struct container *container)
{
    const struct client *client = &containers->client;
    const char *below = strchr(container->cgroup + 1, '/');

    if (client->compose) {
        return string_copy(compose_service(client->compose, container->id));
    }
    if (client->command || !below) {
        return NULL;
    }
    return container->id ? string_format("%.*s", ID_SHORT_LENGTH, container->id)
           : container->entered ? string_copy(below + 1)
                                : NULL;
}

static void settle(struct containers *containers,
                   const struct container *container)
{
    struct recorder *recorder = containers->recorder;
    bool own = containers_judge(containers, container) == OWNERSHIP_OWN;
    AUTO_FREE char *name = own ? name_container(containers, container) : NULL;

    for (size_t standing = 0; standing < EBPF_STANDINGS; standing++) {
        uint32_t position = container->workloads[standing];
        bool is_runtime = container->entered && standing == EBPF_NEWCOMER;

        if (position == WORKLOAD_DROPPED) {
            continue;
        }
        struct workload *workload = recorder_use_workload(recorder, position);
        if (is_runtime) {
            containers->runtime_calls += workload->calls;
        }
        workload->attached &= !(container->started && container->entered);
        recorder_settle_workload(recorder, own && !is_runtime, name);
    }
}

void containers_finish(struct containers *containers)
{
    const struct compose *compose = containers->client.compose;
    const char *failure = compose ? compose_failure(compose) : NULL;

    array_each(container, &containers->list) {
        settle(containers, *container);
        if (failure && (*container)->started &&
            containers_judge(containers, *container) == OWNERSHIP_UNKNOWN) {
            recorder_note_loss(
                containers->recorder,
                "the engine did not say whose a container is: %s", failure);
        }
    }
    if (containers->runtime_calls) {
        recorder_say_once(containers->recorder,
                          "left out %" PRIu64
                          " call%s that a container runtime made",
                          containers->runtime_calls,
                          string_plural(containers->runtime_calls));
    }
}

static void container_free(void *record)
{
    struct container *container = record;

    release_root(container);
    free(container->cgroup);
    free(container->id);
    free(container);
}

void containers_done(struct containers *containers)
{
    client_done(&containers->client);
    lookup_done(&containers->by_cgroup, container_free);
    free(containers->list.items);
}
