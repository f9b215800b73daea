#include "cli/trace_store.h"

#include "lib/syscall/notation.h"
#include "lib/trace/trace_json.h"
#include "lib/util/file.h"

#include <fcntl.h>
#include <unistd.h>

/* An empty file, as mktemp leaves it, counts as a new one. */
static int parse(const struct strbuf *content, const char *name,
                 struct trace *trace, struct error *error)
{
    AUTO_JSON *document = NULL;

    if (content->length == 0) {
        return 0;
    }
    TRY(json_parse(content, name, &document, error));
    return trace_read(document, name, trace, error);
}

static int read_earlier(const struct output *output, struct trace *trace,
                        struct error *error)
{
    AUTO_STRBUF content = {0};

    TRY(output_read(output, &content, error));
    return parse(&content, output->name, trace, error);
}

int trace_store_open(struct trace_store *store, const char *path,
                     struct error *error)
{
    AUTO_TRACE earlier = {0};

    TRY(output_open(&store->output, path, error));
    /* These too are opened before a workload can put links in their place. */
    store->spare_dirfds[0] = open(getenv("TMPDIR") ?: "", O_PATH | O_CLOEXEC);
    store->spare_dirfds[1] = open("/tmp", O_PATH | O_CLOEXEC);
    if (!store->append) {
        return 0;
    }
    if (!store->output.path) {
        return error_set(error, EINVAL,
                         "cannot append to %s: it is not a regular file", path);
    }
    TRY(read_earlier(&store->output, &earlier, error));
    if (earlier.workloads.count && earlier.architecture != ABI_NATIVE) {
        error_describe(error, 0, "%s: the trace is from %s", path,
                       abi_names[earlier.architecture]);
        error_advise(error, "keep one file for each architecture");
        return -EINVAL;
    }
    return 0;
}

/* A trace that snug could not read again must not pass for a success, nor take
 * the place of one that it can. */
static int write_whole(struct trace_store *store, const struct strbuf *content,
                       struct error *error)
{
    AUTO_TRACE again = {0};

    if (content->length > FILE_SIZE_LIMIT) {
        return error_set(error, EFBIG,
                         "%s would grow past the limit of %d MiB; split the "
                         "work among several traces, which gen reads together",
                         store->output.name, FILE_SIZE_LIMIT >> 20);
    }
    TRY(parse(content, "the new trace", &again, error));
    return output_write(&store->output, FILE_TRACE, content, error);
}

static int append(struct trace_store *store, const struct strbuf *content,
                  struct error *error)
{
    AUTO_CLOSE int lock = output_lock(&store->output, error);
    AUTO_TRACE whole = {0};
    AUTO_TRACE fresh = {0};
    AUTO_STRBUF merged = {0};

    TRY(lock);
    TRY(read_earlier(&store->output, &whole, error));
    TRY(parse(content, "the new trace", &fresh, error));
    array_each(sighting, &fresh.sightings) {
        AUTO_STRBUF call = {0};

        if (!trace_find(&whole, &sighting->key)) {
            notation_format(&sighting->key.pattern, &call);
            strset_add(&store->added, call.data);
        }
    }
    TRY(trace_absorb(&whole, &fresh, error));
    trace_sort(&whole);
    store->workloads = whole.workloads.count;
    trace_write(&whole, &merged);
    return write_whole(store, &merged, error);
}

static int replace(struct trace_store *store, const struct strbuf *content,
                   struct error *error)
{
    AUTO_TRACE earlier = {0};
    struct error ignored;

    if (read_earlier(&store->output, &earlier, &ignored) == 0) {
        store->replaced = earlier.workloads.count;
    }
    return write_whole(store, content, error);
}

/* The workload may have run for an hour, so its trace must go somewhere. */
static void rescue(const struct trace_store *store,
                   const struct strbuf *content, struct error *error)
{
    const struct output *output = &store->output;
    AUTO_FREE char *name = string_format("snug-%d.trace.json", getpid());
    AUTO_FREE char *path =
        output->path
            ? output_write_spare(output->dirfd, string_basename(output->path),
                                 content)
            : NULL;

    for (size_t i = 0; !path && i < COUNT_OF(store->spare_dirfds); i++) {
        path = output_write_spare(store->spare_dirfds[i], name, content);
    }
    if (path) {
        error_advise(error, "this workload is saved in %s", path);
    }
}

int trace_store_save(struct trace_store *store, const struct trace *trace,
                     struct error *error)
{
    AUTO_STRBUF content = {0};

    trace_write(trace, &content);
    store->workloads = trace->workloads.count;
    int result =
        output_reopen(&store->output, error)
            ?: (store->append ? append : replace)(store, &content, error);
    if (result < 0) {
        rescue(store, &content, error);
    }
    return result;
}

void trace_store_done(struct trace_store *store)
{
    output_done(&store->output);
    descriptor_release(&store->spare_dirfds[0]);
    descriptor_release(&store->spare_dirfds[1]);
    strset_done(&store->added);
}
