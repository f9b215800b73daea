#include "core/process/snapshot.h"

#include "core/process/proc.h"

#include <fcntl.h>
#include <string.h>

enum {
    STACK_BYTES = 64 << 10,
    FILE_LIMIT = 512,
};

struct map_line {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t device;
    uint64_t inode;
    bool executable;
    const char *path;
};

static struct map_line parse_line(char *at)
{
    struct map_line line = {0};

    line.start = strtoull(at, &at, 16);
    line.end = strtoull(at + (*at == '-'), &at, 16);
    if (strlen(at) < sizeof " rwxp") {
        return (struct map_line){.path = ""};
    }
    line.executable = at[3] == 'x';
    line.offset = strtoull(at + strlen(" rwxp"), &at, 16);
    line.device = strtoull(at, &at, 16) << 32;
    line.device |= strtoull(at + (*at == ':'), &at, 16);
    line.inode = strtoull(at, &at, 10);
    line.path = at + strspn(at, " ");
    for (at = (char *)line.path; *at; at++) {
        line.device = line.device * 131 + (unsigned char)*at;
    }
    return line;
}

const struct module_file *album_find_file(const struct album *album,
                                          struct file_identity identity)
{
    array_each(file, &album->files) {
        if (file->identity.device == identity.device &&
            file->identity.inode == identity.inode) {
            return file;
        }
    }
    return NULL;
}

void album_add_file(struct album *album, struct file_identity identity,
                    const char *path, int handle)
{
    int descriptor =
        album->files.count < FILE_LIMIT ? proc_reopen_regular(handle) : -1;

    *array_push(&album->files) =
        (struct module_file){identity, string_copy(path), descriptor};
}

static void read_mappings(struct album *album, pid_t task,
                          struct snapshot *snapshot)
{
    AUTO_TEXT maps = {0};

    if (proc_read(task, "maps", &maps) < 0) {
        return;
    }
    for (char *rest = maps.data; rest;) {
        struct map_line line = parse_line(strsep(&rest, "\n"));
        struct file_identity file = {line.device, line.inode};

        if (!line.executable || !line.inode) {
            continue;
        }
        *array_push(&snapshot->mappings) =
            (struct mapping){line.start, line.end, line.offset, file};
        if (!album_find_file(album, file)) {
            AUTO_FREE char *path =
                string_format("/proc/%d/root%s", task, line.path);
            AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);

            album_add_file(album, file, line.path, handle);
        }
    }
}

void snapshot_capture(struct album *album, pid_t task,
                      struct snapshot *snapshot)
{
    if (registers_read_set(task, &snapshot->registers) == 0) {
        uint8_t *stack = memory_checked(malloc(STACK_BYTES));
        ssize_t size =
            proc_read_memory(task, snapshot->registers.sp, stack, STACK_BYTES);

        snapshot->stack_size = size > 0 ? (size_t)size : 0;
        snapshot->stack =
            memory_checked(realloc(stack, snapshot->stack_size + 1));
        read_mappings(album, task, snapshot);
    }
}

void snapshot_done(struct snapshot *snapshot)
{
    free(snapshot->mappings.items);
    free(snapshot->stack);
    *snapshot = (struct snapshot){0};
}

void album_done(struct album *album)
{
    array_each(file, &album->files) {
        free(file->path);
        descriptor_release(&file->descriptor);
    }
    array_each(snapshot, &album->snapshots) {
        snapshot_done(snapshot);
    }
    free(album->files.items);
    free(album->snapshots.items);
    *album = (struct album){0};
}
