#include "lib/profile/ready_made.h"

#include "lib/util/file.h"
#include "lib/util/library.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#define ABI_ANY ABI_COUNT

#define PROFILES(X)                                                            \
    X(shell, ANY, "run commands, compilers and interpreters in a sandbox")     \
    X(curl, X86_64, "fetch and post over HTTP and HTTPS, but write no file")   \
    X(git, X86_64, "read a repository: log, show, diff, status, blame, grep")  \
    X(jq, X86_64, "read files")                                                \
    X(nginx, X86_64, "serve, proxy and reload, in the foreground")             \
    X(node, X86_64, "read and write files, with no socket or child process")   \
    X(python, X86_64, "read and write files, with no socket or child process") \
    X(redis, X86_64, "serve and save, but connect to nothing")                 \
    X(ripgrep, X86_64, "search trees, but start no program")                   \
    X(sqlite3, X86_64, "create and change databases, but start no program")    \
    X(tar, X86_64, "pack and unpack files, directories and links")

#define PACK(name, machine, summary)                                         \
    __asm__(".pushsection .rodata\npacked_" #name                            \
            ":\n.incbin \"profiles/" #name ".json.gz\"\nend_of_" #name       \
            ":\n.popsection");                                               \
    extern const char packed_##name[] __attribute__((visibility("hidden"))); \
    extern const char end_of_##name[] __attribute__((visibility("hidden")));
#define ROW(name, machine, summary) \
    {#name, summary, ABI_##machine, packed_##name, end_of_##name},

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

bool ready_made_is_foreign(const struct ready_made *profile)
{
    return profile->machine != ABI_ANY && profile->machine != ABI_NATIVE;
}

const char *ready_made_suggest(const char *path)
{
    AUTO_FREE char *word = string_copy(string_basename(path));
    struct suggestion suggestion = {.word = word};
    char *suffix = strrchr(word, '.');

    if (suffix && string_equal(suffix, ".json")) {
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

    TRY(library_load(LIBRARY_Z, error));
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
    if (ready_made_is_foreign(profile)) {
        error_describe(
            error, 0,
            "the ready-made profile %s is for %s only, and this machine is %s",
            profile->name, abi_names[profile->machine], abi_names[ABI_NATIVE]);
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
