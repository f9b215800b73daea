#include "tracer/ebpf_scripts.h"

#include "core/base/file.h"

void script_watch_start(struct script_watch *watch)
{
    /* File times come from this clock, which lags the exact one. */
    clock_gettime(CLOCK_REALTIME_COARSE, &watch->start);
}

static void add_links(struct script_watch *watch, const char *name)
{
    AUTO_WORDS links = {0};

    file_list_links(name, &links);
    array_each(link, &links) {
        word_set_add(&watch->links, *link);
    }
}

void script_watch_add(struct script_watch *watch, const char *name, bool local)
{
    struct stat status;

    if (word_set_add(&watch->names, name)) {
        *array_push(&watch->targets) = file_resolve(name, true);
    }
    add_links(watch, name);
    if (local && !watch->vanished && lstat(name, &status) < 0) {
        watch->vanished = string_copy(name);
    }
}

static bool has_changed(const char *link, const struct timespec *since)
{
    struct stat status;

    return lstat(link, &status) < 0 ||
           (ORDER(status.st_ctim.tv_sec, since->tv_sec)
                ?: ORDER(status.st_ctim.tv_nsec, since->tv_nsec)) >= 0;
}

const char *script_watch_find_change(struct script_watch *watch)
{
    for (size_t i = 0; i < watch->targets.count; i++) {
        const char *name = watch->names.list.items[i];
        AUTO_FREE char *target = file_resolve(name, true);

        if (!string_equal(target, watch->targets.items[i])) {
            return name;
        }
        add_links(watch, name);
    }
    array_each(link, &watch->links.list) {
        if (has_changed(*link, &watch->start)) {
            return *link;
        }
    }
    return NULL;
}

void script_watch_done(struct script_watch *watch)
{
    word_set_done(&watch->names);
    words_done(&watch->targets);
    word_set_done(&watch->links);
    free(TAKE(watch->vanished, NULL));
}
