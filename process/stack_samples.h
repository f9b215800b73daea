/* What it takes to unwind a task's stack after the task is gone. */
#pragma once

#include "lib/util/memory.h"
#include "process/registers.h"

struct file_identity {
    /* A hash of the device and the name, so that two hard links to one file
     * each keep their own path in a stack. */
    uint64_t dev_name_hash;
    uint64_t inode;
};

struct module_file {
    struct file_identity identity;
    char *path;
    int fd; /* held open, since the file may be replaced; or -1 */
};

/* An executable part of a file. */
struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    struct file_identity file;
};

struct stack_sample {
    struct register_set registers;
    ARRAY(struct mapping) mappings;
    uint8_t *stack; /* from the stack pointer up */
    size_t stack_size;
};

struct stack_samples {
    ARRAY(struct module_file) files;
    ARRAY(struct stack_sample) list;
};

/* Reads what it can of a stopped task, which may be nothing. The files that it
 * has mapped are opened and added to samples. */
void stack_sample_capture(struct stack_samples *samples, pid_t task,
                          struct stack_sample *sample);
void stack_sample_done(struct stack_sample *sample);

const struct module_file *
stack_samples_find_file(const struct stack_samples *samples,
                        struct file_identity identity);
/* path_fd is an O_PATH descriptor, or -1. */
void stack_samples_add_file(struct stack_samples *samples,
                            struct file_identity identity, const char *path,
                            int path_fd);
/* Gives the sample the task's mappings, and adds their files. */
void stack_samples_add_mapped(struct stack_samples *samples, pid_t task,
                              struct stack_sample *sample);
void stack_samples_done(struct stack_samples *samples);
