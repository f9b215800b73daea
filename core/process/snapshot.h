/* What it takes to unwind a task's stack after the task is gone. */
#pragma once

#include "core/base/memory.h"
#include "core/process/registers.h"

struct file_identity {
    uint64_t device; /* mixed with the name, since links differ in path */
    uint64_t inode;
};

struct module_file {
    struct file_identity identity;
    char *path;
    int descriptor; /* held open, since the file may be replaced; or -1 */
};

/* An executable part of a file. */
struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    struct file_identity file;
};

struct snapshot {
    struct register_set registers;
    ARRAY(struct mapping) mappings;
    uint8_t *stack; /* from the stack pointer up */
    size_t stack_size;
};

struct album {
    ARRAY(struct module_file) files;
    ARRAY(struct snapshot) snapshots;
};

/* Reads what it can of a stopped task, which may be nothing. The album takes
 * the files that the snapshot needs. */
void snapshot_capture(struct album *album, pid_t task,
                      struct snapshot *snapshot);
void snapshot_done(struct snapshot *snapshot);

const struct module_file *album_find_file(const struct album *album,
                                          struct file_identity identity);
/* The handle is an O_PATH descriptor, or -1. */
void album_add_file(struct album *album, struct file_identity identity,
                    const char *path, int handle);
void album_done(struct album *album);
