#include "core/access/resolve.h"

#include "core/base/file.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_local(const char *rule)
{
    return access_path_within(access_target(rule),
                              variable_names[VARIABLE_PWD]);
}

/* Returns a new string, or NULL if the rule's variable has no value. */
static char *find_path(const char *rule, const struct places *places)
{
    AUTO_FREE char *whole = access_expand(rule, places);

    return whole ? access_decode(access_target(whole)) : NULL;
}

/* A checkout may be anyone's, so a link in it must not lead a rule outside.
 * Returns a new string, or NULL if one does. */
static char *follow_links(const char *rule, const char *path, bool last_too,
                          const struct places *places)
{
    AUTO_FREE char *resolved = file_resolve(path, last_too);
    AUTO_FREE char *target = access_encode(resolved);

    return is_local(rule) &&
                   !access_path_within(target, places->paths[VARIABLE_PWD])
               ? NULL
               : TAKE(resolved, NULL);
}

static int open_local(const char *rule, const char *path,
                      const struct places *places)
{
    /* The kernel checks again, in case a link has changed since. */
    const struct open_how beneath = {.flags = O_PATH | O_CLOEXEC,
                                     .resolve = RESOLVE_BENEATH};
    AUTO_FREE char *resolved = follow_links(rule, path, true, places);
    AUTO_FREE char *here = access_decode(places->paths[VARIABLE_PWD]);

    if (!resolved) {
        return -EXDEV;
    }
    const char *rest = resolved + strlen(here);
    rest += *rest == '/';
    int handle = (int)syscall(SYS_openat2, AT_FDCWD, *rest ? rest : ".",
                              &beneath, sizeof beneath);
    return handle < 0 ? -errno : handle;
}

int access_open(const char *rule, const struct places *places)
{
    AUTO_FREE char *path = find_path(rule, places);

    if (!path) {
        return -ENOENT;
    }
    if (is_local(rule)) {
        return open_local(rule, path, places);
    }
    int handle = open(path, O_PATH | O_CLOEXEC);
    return handle < 0 ? -errno : handle;
}

static void add_granted(const char *rule, const struct places *places,
                        bool may_be_made, word_list *granted)
{
    AUTO_FREE char *path = find_path(rule, places);

    if (!path || *path != '/') {
        words_push(granted, rule);
        return;
    }
    if (!may_be_made && access_kind(rule) != ACCESS_UNIX &&
        access(path, F_OK) < 0) {
        return;
    }
    /* An engine's socket is traced under its link's name. */
    for (int last_too = 1; last_too >= 0; last_too--) {
        AUTO_FREE char *resolved = follow_links(rule, path, last_too, places);

        if (!resolved) {
            return;
        }
        AUTO_FREE char *target = access_encode(resolved);
        *array_push(granted) = access_make(access_kind(rule), target);
    }
}

struct access_set access_resolve(const word_list *rules, bool may_be_made)
{
    static const char *const streams[] = {
        "read:/dev/stdin", "write:/dev/stdout", "write:/dev/stderr"};
    AUTO_PLACES places = {0};
    AUTO_WORDS granted = {0};

    places_find(&places, NULL);
    array_each(rule, rules) {
        add_granted(*rule, &places, may_be_made, &granted);
    }
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        add_granted(streams[i], &places, false, &granted);
    }
    return access_set_of(&granted);
}

/* O_CREAT on a file that has a rule of its own creates nothing. */
static bool only_reopens(const struct access_set *granted,
                         const word_list *uses, const char *use)
{
    AUTO_FREE char *writing = access_make(ACCESS_WRITE, access_target(use));

    return access_kind(use) == ACCESS_CREATE &&
           access_set_has(granted, writing) &&
           string_equal(words_seek(uses, writing), writing);
}

void access_find_denied(const struct access_set *granted, const word_list *uses,
                        const struct places *places, struct word_set *denied)
{
    array_each(use, uses) {
        AUTO_FREE char *need = access_need(*use);

        if (access_kind(*use) != ACCESS_VANISHED &&
            denied->list.count < ACCESS_RULE_LIMIT &&
            !access_set_covers(granted, need) &&
            !only_reopens(granted, uses, *use)) {
            AUTO_FREE char *rule = access_abbreviate(need, places);

            word_set_add(denied, rule);
        }
    }
}
