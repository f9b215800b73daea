#include "scan/program.h"

#include "lib/util/file.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

enum {
    IMAGE_LIMIT = 512
};

static void add_directories(const char *list, const char *origin,
                            struct strset *directories)
{
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};
    AUTO_FREE char *copy = string_copy(list ?: "");

    for (char *rest = copy; rest;) {
        const char *entry = strsep(&rest, ":\n");
        const char *start = "";

        for (size_t i = 0; i < COUNT_OF(spellings); i++) {
            if (string_starts(entry, spellings[i])) {
                start = origin;
                entry += strlen(spellings[i]);
            }
        }
        AUTO_FREE char *directory = string_format("%s%s", start, entry);
        if (*directory && *directory != '#' && access(directory, F_OK) == 0) {
            strset_add(directories, directory);
        }
    }
}

static void add_configured(const char *pattern, struct strset *directories)
{
    glob_t files = {0};

    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        AUTO_STRBUF content = {0};
        struct error ignored;

        if (file_read(files.gl_pathv[i], &content, &ignored) == 0) {
            add_directories(content.data, "", directories);
        }
    }
    globfree(&files);
}

static void list_directories(const struct image *program,
                             const struct image *dependent,
                             struct strset *directories)
{
    const char *machine = abi_names[program->abi];
    bool musl = strv_contains(&program->traits, "musl");
    AUTO_FREE char *defaults =
        string_format("/lib/%s-linux-%s:/usr/%s-linux-gnu/lib:/lib64:/usr/"
                      "lib64:/lib:/usr/local/lib:/usr/lib",
                      machine, musl ? "musl" : "gnu", machine);

    add_directories(getenv("LD_LIBRARY_PATH"), "", directories);
    for (const struct image *image = dependent; image;
         image = image == program ? NULL : program) {
        AUTO_FREE char *directory =
            realpath(image->path, NULL) ?: string_copy(image->path);

        *(char *)string_basename(directory) = '\0';
        add_directories(image->search_path, directory, directories);
    }
    add_configured(musl ? "/etc/ld-musl-*.path" : "/etc/ld.so.conf.d/*.conf",
                   directories);
    add_directories(defaults, "", directories);
}

/* Returns whether the search for this library is over: it is loaded, or a limit
 * keeps it from being read. */
static bool try_library(struct program_graph *graph, const char *path)
{
    struct error error;

    if (access(path, F_OK) < 0) {
        return false;
    }
    array_each(known, &graph->images) {
        if (file_same((*known)->path, path)) {
            return true;
        }
    }
    if (graph->images.count == IMAGE_LIMIT) {
        program_note_unresolved(
            graph, "%s was not read, since the scan's limit is %d files", path,
            IMAGE_LIMIT);
        return true;
    }
    struct image *image = memory_zeroed(1, sizeof *image);
    int result = image_load(path, image, &error);
    if (result == 0 && image->abi == graph->images.items[0]->abi) {
        *array_push(&graph->images) = image;
        return true;
    }
    if (result == -EFBIG) {
        program_note_unresolved(graph, "a library was not read: %s",
                                error.message);
    }
    image_done(image);
    free(image);
    return result == -EFBIG;
}

static void find_library(struct program_graph *graph,
                         const struct image *dependent, const char *name,
                         const strv *directories)
{
    if (strchr(name, '/') && try_library(graph, name)) {
        return;
    }
    array_each(directory, directories) {
        AUTO_FREE char *path =
            string_format("%s/%s", *directory, string_basename(name));

        if (try_library(graph, path)) {
            return;
        }
    }
    program_note_unresolved(
        graph,
        "%s needs %s, which was not found; LD_LIBRARY_PATH can say where it is",
        string_basename(dependent->path), name);
}

static void find_libraries(struct program_graph *graph,
                           const struct image *dependent, const strv *names)
{
    AUTO_STRSET directories = {0};

    if (names->count) {
        list_directories(graph->images.items[0], dependent, &directories);
    }
    array_each(name, names) {
        find_library(graph, dependent, *name, &directories.list);
    }
}

void libraries_load(struct program_graph *graph)
{
    const struct image *program = graph->images.items[0];
    AUTO_STRV interpreter = {0};

    for (size_t i = 0; i < graph->images.count; i++) {
        const struct image *dependent = graph->images.items[i];

        find_libraries(graph, dependent, &dependent->needed.list);
    }
    if (program->interpreter) {
        strv_push(&interpreter, program->interpreter);
    }
    find_libraries(graph, program, &interpreter);
}
