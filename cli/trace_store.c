#include "cli/trace_store.h"

#include "cli/replaced.h"
#include "core/base/file.h"
#include "core/syscall/notation.h"
#include "core/trace/trace_json.h"

#include <unistd.h>

struct appending {
    struct trace_store *store;
    const struct text *fresh;
};

/* An empty file, as mktemp leaves it, counts as a new one. */
static int parse(const struct text *content, const char *name,
                 struct trace *trace, struct error *error)
{
    AUTO_JSON *document = NULL;

    if (content->length == 0) {
        return 0;
    }
    TRY(json_parse(content, name, &document, error));
    return trace_read(document, name, trace, error);
}

int trace_store_open(struct trace_store *store, const char *path,
                     const struct trace_request *request, struct error *error)
{
    AUTO_TEXT content = {0};
    AUTO_TRACE earlier = {0};

    TRY(output_open(path, &store->output, error));
    /* Anything else may run on, or be confined in spite of its user id. */
    store->follows_links = request->command && !request->container;
    if (!store->append) {
        return 0;
    }
    if (!store->output.path) {
        return error_set(error, EINVAL,
                         "cannot append to %s: it is not a regular file", path);
    }
    if (access(path, F_OK) == 0) {
        TRY(file_read(path, &content, error));
        TRY(parse(&content, path, &earlier, error));
    }
    if (earlier.workloads.count && earlier.architecture != ABI_NATIVE) {
        error_describe(error, 0, "%s: the trace is from %s", path,
                       abi_names[earlier.architecture]);
        error_advise(error, "keep one file for each architecture");
        return -EINVAL;
    }
    return 0;
}

static int append(const struct text *old, struct text *out, void *context,
                  struct error *error)
{
    const struct appending *appending = context;
    struct trace_store *store = appending->store;
    AUTO_TRACE whole = {0};
    AUTO_TRACE fresh = {0};

    TRY(parse(old, store->output.name, &whole, error));
    TRY(parse(appending->fresh, "the new trace", &fresh, error));
    word_set_done(&store->added);
    array_each(sighting, &fresh.sightings) {
        AUTO_TEXT call = {0};

        if (!trace_find(&whole, &sighting->key)) {
            notation_format(&sighting->key.pattern, &call);
            word_set_add(&store->added, call.data);
        }
    }
    TRY(trace_absorb(&whole, &fresh, error));
    trace_sort(&whole);
    store->workloads = whole.workloads.count;
    trace_write(&whole, out);
    if (out->length > FILE_SIZE_LIMIT) {
        return error_set(error, EFBIG, "%s would grow past the limit of %d MiB",
                         store->output.name, FILE_SIZE_LIMIT >> 20);
    }
    return 0;
}

/* The workload may have run for an hour. */
static void rescue(const struct trace_store *store, const struct text *content,
                   struct error *error)
{
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *folder =
        realpath(temporary && *temporary ? temporary : "/tmp", NULL);
    AUTO_FREE char *spare =
        string_format("%s/snug-%d.trace.json", folder ?: ".", getpid());
    const struct output places[] = {store->output,
                                    {spare, spare, -1, -1, spare}};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *path = NULL;
        struct error ignored;

        if (places[i].path &&
            output_write_beside(&places[i], content, &path, &ignored) == 0) {
            error_advise(error, "this workload is saved in %s", path);
            return;
        }
    }
}

int trace_store_save(struct trace_store *store, const struct trace *trace,
                     struct error *error)
{
    AUTO_TEXT content = {0};
    struct appending appending = {store, &content};

    trace_write(trace, &content);
    store->workloads = 1;
    if (store->follows_links) {
        output_follow_own_links(&store->output);
    }
    int result = store->append
                     ? output_update(&store->output, append, &appending, error)
                     : replaced_by_trace(&store->output, &content,
                                         &store->replaced, error);
    if (result < 0) {
        rescue(store, &content, error);
    } else {
        replaced_warn_if_strayed(&store->output);
    }
    return result;
}

void trace_store_done(struct trace_store *store)
{
    output_done(&store->output);
    word_set_done(&store->added);
}
