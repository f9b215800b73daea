#include "lib/profile/ready_made.h"

#include "lib/util/file.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#define PROFILES(X)                                                          \
    X(shell, false, "run commands, compilers and interpreters in a sandbox") \
    X(curl, true, "fetch and post over HTTP and HTTPS, but write no file")   \
    X(git, true, "read a repository: log, show, diff, status, blame, grep")  \
    X(jq, true, "read files")                                                \
    X(nginx, true, "serve, proxy and reload, in the foreground")             \
    X(node, true, "read and write files, with no socket or child process")   \
    X(python, true, "read and write files, with no socket or child process") \
    X(redis, true, "serve and save, but connect to nothing")                 \
    X(ripgrep, true, "search trees, but start no program")                   \
    X(sqlite3, true, "create and change databases, but start no program")    \
    X(tar, true, "pack and unpack files, directories and links")

#define PACK(name, is_traced, summary)                                       \
    __asm__(".pushsection .rodata\npacked_" #name                            \
            ":\n.incbin \"profiles/" #name ".json.gz\"\nend_of_" #name       \
            ":\n.popsection");                                               \
    extern const char packed_##name[] __attribute__((visibility("hidden"))); \
    extern const char end_of_##name[] __attribute__((visibility("hidden")));
#define ROW(name, is_traced, summary) \
    {#name, summary, is_traced, packed_##name, end_of_##name},

PROFILES(PACK)

const struct ready_made ready_made[] = {PROFILES(ROW)};
const size_t ready_made_count = COUNT_OF(ready_made);

const struct ready_made *ready_made_find(const char *name)
{
    for (size_t i = 0; i < ready_made_count; i++) {
        if (string_equal(ready_made[i].name, name)) {
            return &ready_made[i];
        }
    }
    return NULL;
}

const char *ready_made_suggest(const char *path)
{
    AUTO_FREE char *word = string_copy(string_basename(path));
    struct suggestion suggestion = {.word = word};
    char *suffix = strrchr(word, '.');

    if (string_equal(suffix ?: "", ".json")) {
        *suffix = '\0';
    }
    for (size_t i = 0; i < ready_made_count; i++) {
        suggestion_consider(&suggestion, ready_made[i].name);
    }
    return suggestion.best;
}

int ready_made_unpack(const struct ready_made *profile, struct strbuf *out,
                      struct error *error)
{
    enum {
        GZIP_HEADER = 16
    };
    z_stream stream = {.next_in = (const Bytef *)profile->packed,
                       .avail_in = (uInt)(profile->end - profile->packed)};
    Bytef block[16384];
    int status = inflateInit2(&stream, MAX_WBITS + GZIP_HEADER);

    while (status == Z_OK) {
        stream.next_out = block;
        stream.avail_out = sizeof block;
        status = inflate(&stream, Z_NO_FLUSH);
        strbuf_add_bytes(out, block, sizeof block - stream.avail_out);
    }
    (void)inflateEnd(&stream);
    return status == Z_STREAM_END
               ? 0
               : error_set(error, EIO,
                           "cannot unpack the ready-made profile %s",
                           profile->name);
}

/* A dangling link counts as a file, and so does what cannot be looked at. */
static bool names_file(const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0) {
        return !S_ISDIR(status.st_mode);
    }
    return lstat(path, &status) == 0 || errno != ENOENT;
}

bool ready_made_is_meant(const char *path)
{
    return ready_made_find(path) && !names_file(path);
}

static int read_built_in(const struct ready_made *profile, struct strbuf *out,
                         struct error *error)
{
    if (profile->is_traced && ABI_NATIVE != READY_MADE_MACHINE) {
        error_describe(
            error, 0,
            "the ready-made profile %s is for %s only, and this machine is %s",
            profile->name, abi_names[READY_MADE_MACHINE],
            abi_names[ABI_NATIVE]);
        error_advise(error, "use shell, or trace the tool here");
        return -ENOTSUP;
    }
    return ready_made_unpack(profile, out, error);
}

int ready_made_or_file(const char *path, notify_fn *warn, struct strbuf *out,
                       struct error *error)
{
    const struct ready_made *profile = ready_made_find(path);

    if (ready_made_is_meant(path)) {
        return read_built_in(profile, out, error);
    }
    /* A tool that may write here could have made it, to widen its next run. */
    if (profile) {
        warn("the file ./%s hides the ready-made profile of that name; if you "
             "mean the file, write ./%s",
             path, path);
    }
    int result = file_read(path, out, error);
    const char *like =
        result == -ENOENT && !profile ? ready_made_suggest(path) : NULL;
    if (like) {
        error_advise(error,
                     "for the ready-made profile, write just %s; snug profiles "
                     "lists them",
                     like);
    }
    return result;
}
