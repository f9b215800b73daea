#include "tracer/scan/program.h"

#include "core/base/file.h"

#include <glob.h>
#include <string.h>

enum {
    IMAGE_LIMIT = 512
};

static void add_directories(const char *list, const char *origin,
                            word_list *directories)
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
        if (*directory && *directory != '#') {
            words_add(directories, directory);
        }
    }
}

static void add_configured(const char *pattern, word_list *directories)
{
    glob_t files = {0};

    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        AUTO_TEXT content = {0};
        struct error ignored;

        if (file_read(files.gl_pathv[i], &content, &ignored) == 0) {
            add_directories(content.data, "", directories);
        }
    }
    globfree(&files);
}

static void list_directories(const struct image *program,
                             const struct image *needer, word_list *directories)
{
    const char *machine = abi_names[program->abi];
    bool musl = words_contain(&program->traits, "musl");
    AUTO_FREE char *usual =
        string_format("/lib/%s-linux-%s:/usr/%s-linux-gnu/lib:/lib64:/usr/"
                      "lib64:/lib:/usr/local/lib:/usr/lib",
                      machine, musl ? "musl" : "gnu", machine);

    add_directories(getenv("LD_LIBRARY_PATH"), "", directories);
    for (const struct image *image = needer; image;
         image = image == program ? NULL : program) {
        AUTO_FREE char *whole =
            realpath(image->path, NULL) ?: string_copy(image->path);

        *(char *)string_basename(whole) = '\0';
        add_directories(image->search_path, whole, directories);
    }
    add_configured(musl ? "/etc/ld-musl-*.path" : "/etc/ld.so.conf.d/*.conf",
                   directories);
    add_directories(usual, "", directories);
}

/* Returns whether the file is now part of the program. */
static bool try_library(struct program_graph *graph, const char *path)
{
    struct image *image = NULL;
    struct error ignored;

    array_each(known, &graph->images) {
        if (file_same((*known)->path, path)) {
            return true;
        }
    }
    image = memory_zeroed(1, sizeof *image);
    if (graph->images.count < IMAGE_LIMIT &&
        image_load(path, image, &ignored) == 0 &&
        image->abi == graph->images.items[0]->abi) {
        *array_push(&graph->images) = image;
        return true;
    }
    image_done(image);
    free(image);
    return false;
}

static void find_library(struct program_graph *graph,
                         const struct image *needer, const char *name)
{
    AUTO_WORDS directories = {0};

    if (strchr(name, '/') && try_library(graph, name)) {
        return;
    }
    list_directories(graph->images.items[0], needer, &directories);
    array_each(directory, &directories) {
        AUTO_FREE char *path =
            string_format("%s/%s", *directory, string_basename(name));

        if (try_library(graph, path)) {
            return;
        }
    }
    program_note_gap(
        graph,
        "%s needs %s, which was not found; LD_LIBRARY_PATH can say where it is",
        string_basename(needer->path), name);
}

int libraries_load(struct program_graph *graph, const char *path,
                   struct error *error)
{
    struct image *program = memory_zeroed(1, sizeof *program);

    *array_push(&graph->images) = program;
    TRY(image_load(path, program, error));
    for (size_t i = 0; i < graph->images.count; i++) {
        const struct image *needer = graph->images.items[i];

        array_each(name, &needer->needed) {
            find_library(graph, needer, *name);
        }
    }
    if (program->interpreter) {
        find_library(graph, program, program->interpreter);
    }
    return 0;
}
