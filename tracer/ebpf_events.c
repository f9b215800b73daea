#include "tracer/ebpf_events.h"

#include "core/process/proc.h"
#include "tracer/ebpf_load.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <search.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int compare_contexts(const void *a, const void *b)
{
    return ORDER(((const struct context *)a)->id,
                 ((const struct context *)b)->id);
}

static const struct context *find_context(const struct listener *listener,
                                          uint64_t id)
{
    void *const *found = tfind(&(struct context){.id = id}, &listener->contexts,
                               compare_contexts);

    return found ? *found : NULL;
}

enum standing listener_standing(const struct listener *listener,
                                uint64_t context)
{
    const struct context *found = find_context(listener, context);

    return found ? found->standing : STANDING_FOLLOWED;
}

void listener_done(struct listener *listener)
{
    tdestroy(listener->contexts, free);
    container_done(&listener->container);
}

/* Returns a new string, or NULL if the kernel could not give the path. */
static char *join_path(const struct ebpf_path *path)
{
    AUTO_TEXT joined = {0};

    if (path->length > EBPF_PATH_BYTES) {
        return NULL;
    }
    for (size_t end = path->length; end > 1;) {
        const char *before = memrchr(path->names, '\0', end - 1);
        const char *name = before ? before + 1 : path->names;

        text_add(&joined, "/%.*s", (int)(path->names + end - 1 - name), name);
        end = (size_t)(name - path->names);
    }
    return string_copy(joined.length ? joined.data : "/");
}

static int keep_if_same(int descriptor, uint64_t inode)
{
    AUTO_CLOSE int file = descriptor;
    struct stat status;

    return file >= 0 && fstat(file, &status) == 0 && status.st_ino == inode
               ? TAKE(file, -1)
               : -1;
}

/* By now the process may have ended, or gone on to another program. */
static int open_program(const struct listener *listener,
                        const struct ebpf_context_event *event,
                        const char *path)
{
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                                 .resolve = RESOLVE_IN_ROOT};
    AUTO_FREE char *link = string_format("/proc/%u/exe", event->pid);
    int file = keep_if_same(open(link, O_PATH | O_CLOEXEC), event->inode);

    if (file >= 0) {
        return file;
    }
    if (listener->container.root >= 0) {
        return (int)syscall(SYS_openat2, listener->container.root, path, &how,
                            sizeof how);
    }
    return open(path, O_PATH | O_CLOEXEC);
}

static bool is_selected(const struct listener *listener,
                        const struct ebpf_context_event *event,
                        const char *path)
{
    const struct recorder *recorder = listener->recorder;
    AUTO_FREE char *directory = join_path(&event->directory);
    AUTO_FREE char *name = string_format(
        "%s/%s", event->exec_name[0] == '/' ? "" : directory ?: "",
        event->exec_name + (event->exec_name[0] == '/'));

    return !recorder->request->only || recorder_selects(recorder, path) ||
           recorder_selects(recorder, name);
}

static bool is_in_container(struct listener *listener,
                            const struct ebpf_context_event *event)
{
    bool inside =
        container_owns_cgroup(&listener->container, event->cgroups[0]) ||
        container_owns_cgroup(&listener->container, event->cgroups[1]);

    if (inside) {
        container_hold_root(&listener->container, (pid_t)event->pid);
    }
    return inside;
}

static void on_context(struct listener *listener,
                       const struct ebpf_context_event *event)
{
    struct recorder *recorder = listener->recorder;
    pid_t pid = (pid_t)event->pid;

    if (find_context(listener, event->context)) {
        return;
    }
    struct context *context = memory_zeroed(1, sizeof *context);
    context->id = event->context;
    context->standing = listener_standing(listener, event->parent);
    memory_checked(tsearch(context, &listener->contexts, compare_contexts));
    if (recorder->request->container && !event->parent &&
        !is_in_container(listener, event)) {
        context->standing = STANDING_FOREIGN;
    }
    if (context->standing == STANDING_FOREIGN) {
        return;
    }
    AUTO_FREE char *path =
        join_path(&event->executable) ?: proc_link(pid, "exe") ?: proc_name(pid);
    if (context->standing == STANDING_RECORDED ||
        is_selected(listener, event, path)) {
        AUTO_CLOSE int file = open_program(listener, event, path);

        context->standing = STANDING_RECORDED;
        context->program = recorder_add_program(recorder, path, file);
    }
}

static void on_call(struct listener *listener,
                    const struct ebpf_call_event *event)
{
    const struct context *context = find_context(listener, event->context);
    struct call call = {
        ebpf_abi(event->call.convention), event->call.number, {0}};

    /* A missing context was counted as lost when it went missing. */
    if (!context || context->standing != STANDING_RECORDED) {
        return;
    }
    memcpy(call.arguments, event->call.arguments, sizeof call.arguments);
    struct sighting_key key = {call.abi, pattern_of_call(&call),
                               event->flags & EBPF_NSCD_PROBE};
    if (event->flags & EBPF_POINTED_KNOWN) {
        pattern_set_pointed(&key.pattern, event->pointed);
    }
    recorder_note(listener->recorder, &key, context->program);
}

int listener_on_event(void *context, void *event, size_t size)
{
    (void)size;
    switch (*(const uint32_t *)event) {
    case EBPF_EVENT_CALL:
        on_call(context, event);
        break;
    case EBPF_EVENT_CONTEXT:
        on_context(context, event);
        break;
    default:
        is_in_container(context, event);
    }
    return 0;
}
