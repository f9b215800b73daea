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

    word_set_add(&watch->names, name);
    add_links(watch, name);
    /* It is gone already, and may have been a link. */
    if (local && !watch->doubted && lstat(name, &status) < 0) {
        watch->doubted = string_copy(name);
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
    array_each(name, &watch->names.list) {
        add_links(watch, *name);
    }
    array_each(link, &watch->links.list) {
        if (has_changed(*link, &watch->start)) {
            return *link;
        }
    }
    return watch->doubted;
}

void script_watch_done(struct script_watch *watch)
{
    word_set_done(&watch->names);
    word_set_done(&watch->links);
    free(TAKE(watch->doubted, NULL));
}
