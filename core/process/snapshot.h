/* What it takes to unwind a task's stack after the task is gone. */
#pragma once

#include "core/base/memory.h"
#include "core/process/registers.h"

struct module_file {
    char *path;
    uint64_t device;
    uint64_t inode;
    int descriptor; /* held open, since the file may be replaced; or -1 */
};

struct mapping {
    uint64_t start;
    uint64_t end;
    size_t file;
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

#define AUTO_ALBUM CLEANUP(album_done) struct album

/* Adds what can be read of a stopped task, which may be nothing, and returns
 * the snapshot's index. */
size_t album_capture(struct album *album, pid_t task);
void album_done(struct album *album);
