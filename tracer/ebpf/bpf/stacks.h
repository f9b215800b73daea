/* Copying a task's registers and some stack, for user space to unwind. The
 * process may be gone by then, so the files that the stack points into go too.
 */
#pragma once

#include "tracer/ebpf/bpf/contexts.h"

enum {
    VM_EXECUTABLE = 4,
    LOWEST_CODE = 0x10000,
    USER_ADDRESS_BITS = 48,
};

struct stack_scan {
    struct ebpf_stack_event *event;
    __u64 skip_start; /* the VMA that the last word pointed into */
    __u64 skip_size;
    __u64 file;
};

/* The name is included so that two hard links to one file each keep their own
 * path. */
INLINE __u64 hash_dev_name(const struct file *file)
{
    return BPF_CORE_READ(file, f_path.dentry, d_name.hash_len) << 32 |
           BPF_CORE_READ(file, f_inode, i_sb, s_dev);
}

/* Sends a file once for each kind of event and, if it is given, context. */
__attribute__((noinline)) int report_file(__u64 address, __u32 kind,
                                          __u64 context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const struct file *file = (const void *)address;
    __u64 inode = BPF_CORE_READ(file, f_inode, i_ino);
    __u64 dev_name_hash = hash_dev_name(file);
    const struct seen_key key = {
        inode,
        (__u32)dev_name_hash,
        ~0U,
        {dev_name_hash >> 32, kind, context, context >> 32}};

    if (bpf_map_lookup_elem(&seen, &key)) {
        return 0;
    }
    struct ebpf_context_event *event = start_event(task, kind);
    if (event) {
        const struct ebpf_task *state =
            bpf_task_storage_get(&tasks, task, 0, 0);

        event->context = state ? state->context : 0;
        event->inode = inode;
        event->dev_name_hash = dev_name_hash;
        write_path(&event->executable, path_of(file), task);
        bpf_ringbuf_submit(event, BPF_RB_FORCE_WAKEUP);
        bpf_map_update_elem(&seen, &key, &(__u8){1}, BPF_NOEXIST);
    }
    return 0;
}

static long visit_vma(struct task_struct *task, struct vm_area_struct *vma,
                      struct stack_scan *scan)
{
    struct ebpf_stack_event *event = scan->event;
    const struct file *file = BPF_CORE_READ(vma, vm_file);

    (void)task;
    scan->skip_start = vma->vm_start;
    scan->skip_size = vma->vm_end - vma->vm_start;
    if (!file || !(BPF_CORE_READ(vma, vm_flags) & VM_EXECUTABLE)) {
        return 0;
    }
    __u64 slot = event->mapping_count;
    if (slot >= EBPF_MAPPINGS) {
        return 0;
    }
    /* Linux 6.1 forgets the bounds of an index that is spilled across a call,
     * but not those of a pointer. */
    struct ebpf_mapping *mapping = &event->mappings[slot];
    barrier_var(mapping);
    mapping->start = vma->vm_start;
    mapping->end = vma->vm_end;
    mapping->page = vma->vm_pgoff;
    mapping->dev_name_hash = hash_dev_name(file);
    mapping->inode = BPF_CORE_READ(file, f_inode, i_ino);
    event->mapping_count++;
    scan->file = (__u64)file;
    return 0;
}

/* The registers lie just before the stack, and are scanned with it. */
static long visit_word(__u32 index, struct stack_scan *scan)
{
    const struct ebpf_stack_event *event = scan->event;
    __u64 at = index;

    barrier_var(at);
    if (at >= EBPF_REGISTERS + EBPF_STACK_WORDS) {
        return 1;
    }
    __u64 word = event->words[at];
    if (word < LOWEST_CODE || word >> USER_ADDRESS_BITS ||
        word - scan->skip_start < scan->skip_size) {
        return 0;
    }
#pragma nounroll
    for (int i = 0; i < EBPF_MAPPINGS; i++) {
        if (word - event->mappings[i].start <
            event->mappings[i].end - event->mappings[i].start) {
            return 0;
        }
    }
    scan->file = 0;
    bpf_find_vma(bpf_get_current_task_btf(), word, visit_vma, scan, 0);
    if (scan->file) {
        report_file(scan->file, EBPF_EVENT_FILE, 0);
    }
    return 0;
}

__attribute__((noinline)) int send_stack(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const struct pt_regs *regs = (const void *)bpf_task_pt_regs(task);
    __u64 base = regs->sp & -(__u64)EBPF_PAGE_BYTES;

    /* Stacks are optional, and must leave room in the buffer for calls. */
    if (bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) > EVENT_BYTES / 2) {
        return 0;
    }
    struct ebpf_stack_event *event =
        bpf_ringbuf_reserve(&events, sizeof *event, 0);
    if (!event) {
        return 0;
    }
    event->kind = EBPF_EVENT_STACK;
    event->thread = task->pid;
    event->mapping_count = 0;
#pragma unroll
    for (int i = 0; i < EBPF_MAPPINGS; i++) {
        event->mappings[i].start = event->mappings[i].end = 0;
    }
    /* pt_regs begins with the layout of user_regs_struct. */
    bpf_probe_read_kernel(event->words, EBPF_REGISTERS * sizeof(__u64), regs);
    for (int page = 0; page < EBPF_STACK_PAGES; page++) {
        bpf_probe_read_user(
            (char *)&event->words[EBPF_REGISTERS] + page * EBPF_PAGE_BYTES,
            EBPF_PAGE_BYTES, (void *)base + page * EBPF_PAGE_BYTES);
    }
    struct stack_scan scan = {event};
    bpf_loop(EBPF_REGISTERS + EBPF_STACK_WORDS, visit_word, &scan, 0);
    bpf_ringbuf_submit(event, 0);
    return 0;
}
