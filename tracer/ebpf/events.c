#include "tracer/ebpf/events.h"

#include "process/proc.h"
#include "tracer/ebpf/load.h"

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

static const struct context *find_context(const struct event_reader *reader,
                                          uint64_t id)
{
    return lookup_find(&reader->contexts, &(struct context){.id = id},
                       compare_contexts);
}

bool event_reader_has_seen(const struct event_reader *reader, uint64_t id)
{
    return find_context(reader, id);
}

enum ownership event_reader_judge(struct event_reader *reader, uint64_t id)
{
    const struct context *context = find_context(reader, id);

    if (!reader->containers.client.command) {
        return OWNERSHIP_OWN;
    }
    if (!context) {
        return OWNERSHIP_UNKNOWN;
    }
    return context->container
               ? containers_judge(&reader->containers, context->container)
               : OWNERSHIP_FOREIGN;
}

/* Returns NULL unless the context is recorded, and has the recorder use its
 * workload. If it is unknown, its event was lost, and the BPF program has
 * counted that. */
static const struct context *use_context(struct event_reader *reader,
                                         uint64_t id)
{
    const struct context *context = find_context(reader, id);

    if (!context || context->state != CONTEXT_RECORDED ||
        event_reader_judge(reader, id) == OWNERSHIP_FOREIGN) {
        return NULL;
    }
    recorder_use_workload(reader->recorder, context->workload);
    return context;
}

void event_reader_count_calls(struct event_reader *reader, uint64_t id,
                              uint64_t calls)
{
    const struct context *context = find_context(reader, id);

    if (context && context->state == CONTEXT_RUNTIME) {
        reader->containers.runtime_calls += calls;
    } else if (use_context(reader, id)) {
        reader->recorder->workload->calls += calls;
    }
}

void event_reader_done(struct event_reader *reader)
{
    for (size_t i = 0; i < WAITING_STACKS; i++) {
        stack_sample_done(&reader->stacks[i].sample);
    }
    lookup_done(&reader->contexts, free);
    containers_done(&reader->containers);
}

/* Returns a new string, or NULL if the kernel could not give the path. */
static char *join_path(const struct ebpf_path *path)
{
    AUTO_STRBUF joined = {0};

    if (path->length > EBPF_PATH_BYTES) {
        return NULL;
    }
    for (size_t end = path->length; end > 1;) {
        const char *before = memrchr(path->names, '\0', end - 1);
        const char *name = before ? before + 1 : path->names;

        strbuf_add(&joined, "/%.*s", (int)(path->names + end - 1 - name), name);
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

/* The process may have exited or called exec since the event, so what /proc
 * gives is checked against the inode. */
static int open_program(const struct event_reader *reader,
                        const struct ebpf_context_event *event,
                        const char *path)
{
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                                 .resolve = RESOLVE_IN_ROOT};
    const struct context *context = find_context(reader, event->context);
    const struct container *container = context ? context->container : NULL;
    AUTO_FREE char *link = string_format("/proc/%u/exe", event->pid);
    AUTO_FREE char *inside = string_format("/proc/%u/root%s", event->pid, path);
    int file = keep_if_same(open(link, O_PATH | O_CLOEXEC), event->inode);

    file = file >= 0
               ? file
               : keep_if_same(open(inside, O_PATH | O_CLOEXEC), event->inode);
    if (file >= 0) {
        return file;
    }
    if (container && container->root >= 0) {
        return (int)syscall(SYS_openat2, container->root, path, &how,
                            sizeof how);
    }
    return open(path, O_PATH | O_CLOEXEC);
}

static void on_new_root(struct event_reader *reader,
                        const struct ebpf_context_event *event)
{
    AUTO_FREE char *cgroup = join_path(&event->cgroup);
    struct container *container =
        containers_find(&reader->containers, cgroup ?: "/");

    if (container) {
        container->started = true;
        container_hold_root(container, (pid_t)event->pid);
    }
}

/* Puts the context in the container that its cgroup names. */
static void place_context(struct event_reader *reader, struct context *context,
                          const struct ebpf_context_event *event)
{
    AUTO_FREE char *cgroup = join_path(&event->cgroup) ?: string_copy("/");

    context->container = containers_find(&reader->containers, cgroup);
    if (!context->container) {
        context->state = CONTEXT_FOREIGN;
        return;
    }
    context->workload =
        containers_choose_workload(&reader->containers, context->container,
                                   cgroup, (enum ebpf_standing)event->standing);
    context->state = context->workload == WORKLOAD_DROPPED ? CONTEXT_RUNTIME
                                                           : CONTEXT_FOLLOWED;
    if (event->standing == EBPF_CONTAINED) {
        container_hold_root(context->container, (pid_t)event->elder);
    }
}

static struct context *add_context(struct event_reader *reader,
                                   const struct ebpf_context_event *event)
{
    const struct context *parent = find_context(reader, event->parent);
    struct context fresh =
        parent ? *parent : (struct context){.state = CONTEXT_FOLLOWED};

    fresh.id = event->context;
    /* A container within a container is under the outer one's filter. */
    if (reader->recorder->request->cgroup ||
        (event->entering && !fresh.container)) {
        place_context(reader, &fresh, event);
    }
    return lookup_add(&reader->contexts, &fresh, sizeof fresh,
                      compare_contexts);
}

static void on_context(struct event_reader *reader,
                       const struct ebpf_context_event *event)
{
    struct recorder *recorder = reader->recorder;
    pid_t pid = (pid_t)event->pid;

    if (find_context(reader, event->context)) {
        return;
    }
    struct context *context = add_context(reader, event);
    if (context->state < CONTEXT_FOLLOWED ||
        event_reader_judge(reader, context->id) == OWNERSHIP_FOREIGN) {
        return;
    }
    recorder_use_workload(recorder, context->workload);
    AUTO_FREE char *path =
        join_path(&event->executable) ?: proc_link(pid, "exe") ?: proc_name(pid);
    AUTO_FREE char *directory = join_path(&event->directory);
    AUTO_FREE char *given =
        recorder_exec_path(recorder, directory, event->exec_name);
    if (context->state == CONTEXT_RECORDED ||
        recorder_selects(recorder, path, given)) {
        AUTO_CLOSE int file = open_program(reader, event, path);

        context->state = CONTEXT_RECORDED;
        context->program = recorder_add_program(recorder, path, file);
        recorder_note_exec(recorder, path, given);
        if (!recorder->request->command) {
            recorder_add_mapped(recorder, pid);
        }
    }
}

static void on_file(struct event_reader *reader,
                    const struct ebpf_context_event *event)
{
    struct stack_samples *samples = &reader->recorder->samples;
    const struct file_identity identity = {event->dev_name_hash, event->inode};
    AUTO_FREE char *path = join_path(&event->executable);

    if (path && !stack_samples_find_file(samples, identity)) {
        AUTO_CLOSE int path_fd = open_program(reader, event, path);

        stack_samples_add_file(samples, identity, path, path_fd);
    }
}

static void on_library(struct event_reader *reader,
                       const struct ebpf_context_event *event)
{
    AUTO_FREE char *path = join_path(&event->executable);

    if (path && use_context(reader, event->context)) {
        AUTO_CLOSE int path_fd = open_program(reader, event, path);

        recorder_add_library(reader->recorder, path_fd);
    }
}

static struct stack_sample take_stack(struct event_reader *reader,
                                      uint64_t thread)
{
    for (size_t i = 0; i < WAITING_STACKS; i++) {
        if (reader->stacks[i].thread == thread) {
            reader->stacks[i].thread = 0;
            return TAKE(reader->stacks[i].sample, (struct stack_sample){0});
        }
    }
    return (struct stack_sample){0};
}

static int compare_mappings(const void *a, const void *b)
{
    return ORDER(((const struct mapping *)a)->start,
                 ((const struct mapping *)b)->start);
}

static void on_stack(struct event_reader *reader,
                     const struct ebpf_stack_event *event)
{
    struct stack_sample stale = take_stack(reader, event->thread);
    struct waiting_stack *waiting =
        &reader->stacks[reader->stacks_seen++ % WAITING_STACKS];
    struct stack_sample *sample = &waiting->sample;

    stack_sample_done(&stale);
    stack_sample_done(sample);
    waiting->thread = event->thread;
    registers_convert(event->words, EBPF_REGISTERS * sizeof *event->words,
                      &sample->registers);
    size_t skipped = sample->registers.sp % EBPF_PAGE_BYTES;
    sample->stack_size = EBPF_STACK_PAGES * EBPF_PAGE_BYTES - skipped;
    sample->stack = memory_zeroed(sample->stack_size, 1);
    memcpy(sample->stack, (const char *)&event->words[EBPF_REGISTERS] + skipped,
           sample->stack_size);
    for (size_t i = 0; i < event->mapping_count; i++) {
        const struct ebpf_mapping *mapping = &event->mappings[i];

        *array_push(&sample->mappings) =
            (struct mapping){mapping->start,
                             mapping->end,
                             mapping->page * (uint64_t)getpagesize(),
                             {mapping->dev_name_hash, mapping->inode}};
    }
    array_sort(&sample->mappings, compare_mappings);
}

static void on_call(struct event_reader *reader,
                    const struct ebpf_call_event *event)
{
    const struct context *context = use_context(reader, event->context);
    struct call call = {
        ebpf_abi(event->call.personality), event->call.number, {0}};

    CLEANUP(stack_sample_done)
    struct stack_sample stack = take_stack(reader, event->thread);

    if (!context) {
        return;
    }
    memcpy(call.arguments, event->call.arguments, sizeof call.arguments);
    struct sighting_key key = {call.abi, pattern_of_call(&call),
                               event->flags & EBPF_NSCD_PROBE};
    if (event->flags & EBPF_POINTED_KNOWN) {
        pattern_set_pointed(&key.pattern, event->pointed);
    }
    life_merge(
        &reader->recorder->workload->life,
        &(struct life){.listened = event->flags & (EBPF_LISTENED | EBPF_READY),
                       .ready = event->flags & EBPF_READY});
    struct stack_sample *sample = recorder_note(
        reader->recorder, &key,
        (enum moment)((event->flags & EBPF_MOMENT) / EBPF_MOMENT_UNIT),
        context->program);
    if (sample) {
        *sample = TAKE(stack, (struct stack_sample){0});
    }
}

static void on_signal(struct event_reader *reader,
                      const struct ebpf_call_event *event)
{
    if (use_context(reader, event->context)) {
        life_note_signal(&reader->recorder->workload->life,
                         (int)event->call.number);
    }
}

static void on_access(struct event_reader *reader,
                      const struct ebpf_access_event *event, size_t size)
{
    const struct operand *operand =
        &syscall_by_number(ebpf_abi(event->personality), event->number)
             ->operands[event->operand];
    char given[EBPF_PATH_BYTES + 1] = "";
    AUTO_FREE char *base = join_path(&event->base);

    if (!use_context(reader, event->context)) {
        return;
    }
    /* A pipe, socket or memfd has a name, but no path in the file system. */
    if (base && operand->kind <= OPERAND_OPEN_HOW && !strchr(base + 1, '/') &&
        (S_ISFIFO(event->mode) || S_ISSOCK(event->mode) ||
         !(event->mode & S_IFMT))) {
        return;
    }
    memcpy(given, (const char *)event + size - event->given_size,
           event->given_size);
    use_log_operand(&reader->recorder->log,
                    &(struct operand_value){operand, event->result,
                                            event->flags, event->mode, base,
                                            given, event->given_size});
}

static void on_answer(struct event_reader *reader,
                      const struct ebpf_answer_event *event, size_t size)
{
    if (use_context(reader, event->context)) {
        answers_take(&reader->recorder->log.answers,
                     &(struct answer_part){
                         event->socket, event->stream, event->last,
                         event->bytes,
                         size - offsetof(struct ebpf_answer_event, bytes)});
    }
}

int event_reader_handle(void *context, void *event, size_t size)
{
    switch (*(const uint32_t *)event) {
    case EBPF_EVENT_CALL:
        on_call(context, event);
        break;
    case EBPF_EVENT_SIGNAL:
        on_signal(context, event);
        break;
    case EBPF_EVENT_CONTEXT:
        on_context(context, event);
        break;
    case EBPF_EVENT_ACCESS:
        on_access(context, event, size);
        break;
    case EBPF_EVENT_ANSWER:
        on_answer(context, event, size);
        break;
    case EBPF_EVENT_FILE:
        on_file(context, event);
        break;
    case EBPF_EVENT_LIBRARY:
        on_library(context, event);
        break;
    case EBPF_EVENT_STACK:
        on_stack(context, event);
        break;
    default:
        on_new_root(context, event);
    }
    return 0;
}
