#include "lib/access/streams.h"

#include "lib/util/strbuf.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    STANDARD_STREAMS = 3
};

void path_strip_deleted(char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path);

    if (length > strlen(mark) &&
        string_equal(path + length - strlen(mark), mark)) {
        path[length - strlen(mark)] = '\0';
    }
}

static void add_stream(int descriptor, stream_list *streams)
{
    AUTO_FREE char *link = string_format("/proc/self/fd/%d", descriptor);
    int flags = fcntl(descriptor, F_GETFL);
    int mode = flags & O_ACCMODE;
    struct stream stream = {.descriptor = descriptor,
                            .reads = mode == O_RDONLY || mode == O_RDWR,
                            .writes = mode == O_WRONLY || mode == O_RDWR};
    char path[PATH_MAX] = "";

    if (fcntl(descriptor, F_GETFD) != 0 || (flags & O_PATH) ||
        fstat(descriptor, &stream.status) < 0 ||
        S_ISDIR(stream.status.st_mode)) {
        return;
    }
    if (readlink(link, path, sizeof path - 1) > 0) {
        path_strip_deleted(path);
    }
    stream.path = string_copy(path);
    *array_push(streams) = stream;
}

stream_list streams_find(void)
{
    stream_list streams = {0};

    /* These three are found even without /proc. */
    for (int standard = 0; standard < STANDARD_STREAMS; standard++) {
        add_stream(standard, &streams);
    }
    DIR *others = opendir("/proc/self/fd");
    if (!others) {
        return streams;
    }
    for (const struct dirent *entry; (entry = readdir(others));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);

        if (descriptor >= STANDARD_STREAMS) {
            add_stream(descriptor, &streams);
        }
    }
    closedir(others);
    return streams;
}

void streams_done(stream_list *streams)
{
    array_each(stream, streams) {
        free(stream->path);
    }
    free(streams->items);
}
