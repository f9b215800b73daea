#include "tracer/ebpf_events.h"

#include "core/base/file.h"
#include "core/process/proc.h"
#include "tracer/ebpf_load.h"

#include <fcntl.h>
#include <linux/openat2.h>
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
    return lookup_find(&listener->contexts, &(struct context){.id = id},
                       compare_contexts);
}

enum standing listener_standing(const struct listener *listener,
                                uint64_t context)
{
    const struct context *found = find_context(listener, context);

    return found ? found->standing : STANDING_FOLLOWED;
}

void listener_done(struct listener *listener)
{
    for (size_t i = 0; i < WAITING_STACKS; i++) {
        snapshot_done(&listener->stacks[i].snapshot);
    }
    lookup_done(&listener->contexts, free);
    container_done(&listener->container);
    script_watch_done(&listener->scripts);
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
    AUTO_FREE char *inside = string_format("/proc/%u/root%s", event->pid, path);
    int file = keep_if_same(open(link, O_PATH | O_CLOEXEC), event->inode);

    file = file >= 0
               ? file
               : keep_if_same(open(inside, O_PATH | O_CLOEXEC), event->inode);
    if (file >= 0) {
        return file;
    }
    if (listener->container.root >= 0) {
        return (int)syscall(SYS_openat2, listener->container.root, path, &how,
                            sizeof how);
    }
    return open(path, O_PATH | O_CLOEXEC);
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

/* Whether the trace depends on which file a program's name leads to. */
static bool needs_file(const struct trace_request *request,
                       enum standing inherited)
{
    return request->access || (inherited != STANDING_RECORDED &&
                               request->only && strchr(request->only, '/'));
}

static void on_context(struct listener *listener,
                       const struct ebpf_context_event *event)
{
    struct recorder *recorder = listener->recorder;
    const struct trace_request *request = recorder->request;
    pid_t pid = (pid_t)event->pid;

    if (find_context(listener, event->context)) {
        return;
    }
    const struct context fresh = {
        .id = event->context,
        .standing = listener_standing(listener, event->parent)};
    struct context *context =
        lookup_add(&listener->contexts, &fresh, sizeof fresh, compare_contexts);
    if (event->boundary &&
        (!event->parent || context->standing == STANDING_FOREIGN)) {
        context->standing = is_in_container(listener, event) ? STANDING_FOLLOWED
                                                             : STANDING_FOREIGN;
    }
    if (context->standing == STANDING_FOREIGN) {
        return;
    }
    listener->container.started = true;
    AUTO_FREE char *path =
        join_path(&event->executable) ?: proc_link(pid, "exe") ?: proc_name(pid);
    AUTO_FREE char *directory = join_path(&event->directory);
    AUTO_FREE char *given =
        recorder_exec_path(recorder, directory, event->exec_name);
    if (given && needs_file(request, context->standing) &&
        (event->script || !file_same(given, path))) {
        script_watch_add(&listener->scripts, given,
                         event->script && request->command &&
                             !request->container);
    }
    if (context->standing == STANDING_RECORDED ||
        recorder_selects(recorder, path, given)) {
        AUTO_CLOSE int file = open_program(listener, event, path);

        context->standing = STANDING_RECORDED;
        context->program = recorder_add_program(recorder, path, file);
        recorder_note_exec(recorder, path, given);
    }
}

static void on_file(struct listener *listener,
                    const struct ebpf_context_event *event)
{
    struct album *album = &listener->recorder->album;
    const struct file_identity identity = {event->device, event->inode};
    AUTO_FREE char *path = join_path(&event->executable);

    if (path && !album_find_file(album, identity)) {
        AUTO_CLOSE int handle = open_program(listener, event, path);

        album_add_file(album, identity, path, handle);
    }
}

static struct snapshot take_stack(struct listener *listener, uint64_t thread)
{
    for (size_t i = 0; i < WAITING_STACKS; i++) {
        if (listener->stacks[i].thread == thread) {
            listener->stacks[i].thread = 0;
            return TAKE(listener->stacks[i].snapshot, (struct snapshot){0});
        }
    }
    return (struct snapshot){0};
}

static int compare_mappings(const void *a, const void *b)
{
    return ORDER(((const struct mapping *)a)->start,
                 ((const struct mapping *)b)->start);
}

static void on_stack(struct listener *listener,
                     const struct ebpf_stack_event *event)
{
    struct snapshot stale = take_stack(listener, event->thread);
    struct waiting_stack *waiting =
        &listener->stacks[listener->stacks_seen++ % WAITING_STACKS];
    struct snapshot *snapshot = &waiting->snapshot;

    snapshot_done(&stale);
    snapshot_done(snapshot);
    waiting->thread = event->thread;
    registers_convert(event->words, EBPF_REGISTERS * sizeof *event->words,
                      &snapshot->registers);
    size_t skipped = snapshot->registers.sp % EBPF_PAGE_BYTES;
    snapshot->stack_size = EBPF_STACK_PAGES * EBPF_PAGE_BYTES - skipped;
    snapshot->stack = memory_zeroed(snapshot->stack_size, 1);
    memcpy(snapshot->stack,
           (const char *)&event->words[EBPF_REGISTERS] + skipped,
           snapshot->stack_size);
    for (size_t i = 0; i < event->mapping_count; i++) {
        const struct ebpf_mapping *mapping = &event->mappings[i];

        *array_push(&snapshot->mappings) =
            (struct mapping){mapping->start,
                             mapping->end,
                             mapping->page * (uint64_t)getpagesize(),
                             {mapping->device, mapping->inode}};
    }
    array_sort(&snapshot->mappings, compare_mappings);
}

static void on_call(struct listener *listener,
                    const struct ebpf_call_event *event)
{
    const struct context *context = find_context(listener, event->context);
    struct call call = {
        ebpf_abi(event->call.convention), event->call.number, {0}};

    CLEANUP(snapshot_done)
    struct snapshot stack = take_stack(listener, event->thread);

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
    struct snapshot *snapshot =
        recorder_note(listener->recorder, &key, context->program);
    if (snapshot) {
        *snapshot = TAKE(stack, (struct snapshot){0});
    }
}

static void on_access(struct listener *listener,
                      const struct ebpf_access_event *event, size_t size)
{
    const struct access_step *step = &access_steps(syscall_by_number(
        ebpf_abi(event->convention), event->number))[event->step];
    char given[EBPF_PATH_BYTES + 1] = "";
    AUTO_FREE char *base = join_path(&event->base);

    if (listener_standing(listener, event->context) != STANDING_RECORDED) {
        return;
    }
    /* A pipe, socket or file in memory has a name but no place. */
    if (base && step->way <= WAY_OPEN_HOW && !strchr(base + 1, '/') &&
        (S_ISFIFO(event->mode) || S_ISSOCK(event->mode) ||
         !(event->mode & S_IFMT))) {
        return;
    }
    memcpy(given, (const char *)event + size - event->given_size,
           event->given_size);
    access_log_reading(&listener->recorder->log,
                       &(struct access_reading){step, event->result,
                                                event->flags, event->mode, base,
                                                given, event->given_size});
}

int listener_on_event(void *context, void *event, size_t size)
{
    switch (*(const uint32_t *)event) {
    case EBPF_EVENT_CALL:
        on_call(context, event);
        break;
    case EBPF_EVENT_CONTEXT:
        on_context(context, event);
        break;
    case EBPF_EVENT_ACCESS:
        on_access(context, event, size);
        break;
    case EBPF_EVENT_FILE:
        on_file(context, event);
        break;
    case EBPF_EVENT_STACK:
        on_stack(context, event);
        break;
    default:
        is_in_container(context, event);
    }
    return 0;
}
