#include "process/stack_samples.h"

#include "process/proc.h"

#include <fcntl.h>
#include <string.h>

enum {
    STACK_BYTES = 64 << 10,
    FILE_LIMIT = 512,
};

/* Parses a line of /proc/PID/maps. Returns the file's path, or NULL if the line
 * is not an executable part of a file. */
static const char *parse_mapping(char *at, struct mapping *ret_mapping)
{
    struct file_identity *file = &ret_mapping->file;

    ret_mapping->start = strtoull(at, &at, 16);
    ret_mapping->end = strtoull(at + (*at == '-'), &at, 16);
    if (strlen(at) < sizeof " rwxp" || at[3] != 'x') {
        return NULL;
    }
    ret_mapping->offset = strtoull(at + strlen(" rwxp"), &at, 16);
    file->dev_name_hash = strtoull(at, &at, 16) << 32;
    file->dev_name_hash |= strtoull(at + (*at == ':'), &at, 16);
    file->inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    for (const char *byte = at; *byte; byte++) {
        file->dev_name_hash = file->dev_name_hash * 131 + (unsigned char)*byte;
    }
    return file->inode ? at : NULL;
}

const struct module_file *
stack_samples_find_file(const struct stack_samples *samples,
                        struct file_identity identity)
{
    array_each(file, &samples->files) {
        if (file->identity.dev_name_hash == identity.dev_name_hash &&
            file->identity.inode == identity.inode) {
            return file;
        }
    }
    return NULL;
}

void stack_samples_add_file(struct stack_samples *samples,
                            struct file_identity identity, const char *path,
                            int path_fd)
{
    int fd =
        samples->files.count < FILE_LIMIT ? proc_reopen_regular(path_fd) : -1;

    *array_push(&samples->files) =
        (struct module_file){identity, string_copy(path), fd};
}

void stack_samples_add_mapped(struct stack_samples *samples, pid_t task,
                              struct stack_sample *sample)
{
    AUTO_STRBUF maps = {0};

    if (proc_read(task, "maps", &maps) < 0) {
        return;
    }
    for (char *rest = maps.data; rest;) {
        struct mapping mapping;
        const char *path = parse_mapping(strsep(&rest, "\n"), &mapping);

        if (!path) {
            continue;
        }
        *array_push(&sample->mappings) = mapping;
        if (!stack_samples_find_file(samples, mapping.file)) {
            AUTO_FREE char *inside =
                string_format("/proc/%d/root%s", task, path);
            AUTO_CLOSE int path_fd = open(inside, O_PATH | O_CLOEXEC);

            stack_samples_add_file(samples, mapping.file, path, path_fd);
        }
    }
}

void stack_sample_capture(struct stack_samples *samples, pid_t task,
                          struct stack_sample *sample)
{
    if (registers_read_set(task, &sample->registers) == 0) {
        uint8_t *stack = memory_checked(malloc(STACK_BYTES));
        ssize_t size =
            proc_read_memory(task, sample->registers.sp, stack, STACK_BYTES);

        sample->stack_size = size > 0 ? (size_t)size : 0;
        sample->stack = memory_checked(realloc(stack, sample->stack_size + 1));
        stack_samples_add_mapped(samples, task, sample);
    }
}

void stack_sample_done(struct stack_sample *sample)
{
    free(sample->mappings.items);
    free(sample->stack);
    *sample = (struct stack_sample){0};
}

void stack_samples_done(struct stack_samples *samples)
{
    array_each(file, &samples->files) {
        free(file->path);
        descriptor_release(&file->fd);
    }
    array_each(sample, &samples->list) {
        stack_sample_done(sample);
    }
    free(samples->files.items);
    free(samples->list.items);
    *samples = (struct stack_samples){0};
}
