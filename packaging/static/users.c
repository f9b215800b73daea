/* Users and groups from the two files alone. glibc would load whichever modules
 * the image's nsswitch.conf names. */
#include "lib/util/memory.h"
#include "lib/util/strbuf.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>

struct passwd *__wrap_getpwnam(const char *name);
struct passwd *__wrap_getpwuid(uid_t id);
int __wrap_initgroups(const char *name, gid_t primary);

/* By name if there is one, and otherwise by id. */
static struct passwd *find_entry(const char *name, uid_t id)
{
    FILE *file = fopen("/etc/passwd", "re");
    struct passwd *entry = NULL;

    if (!file) {
        return NULL;
    }
    do {
        entry = fgetpwent(file);
    } while (entry && !(name ? string_equal(entry->pw_name, name)
                             : entry->pw_uid == id));
    fclose(file);
    return entry;
}

struct passwd *__wrap_getpwnam(const char *name)
{
    return find_entry(name, 0);
}

struct passwd *__wrap_getpwuid(uid_t id)
{
    return find_entry(NULL, id);
}

int __wrap_initgroups(const char *name, gid_t primary)
{
    AUTO_ARRAY ARRAY(gid_t) groups = {0};
    FILE *file = fopen("/etc/group", "re");

    *array_push(&groups) = primary;
    for (const struct group *group; file && (group = fgetgrent(file));) {
        for (char **member = group->gr_mem; *member; member++) {
            if (string_equal(*member, name) && group->gr_gid != primary) {
                *array_push(&groups) = group->gr_gid;
            }
        }
    }
    if (file) {
        fclose(file);
    }
    return setgroups(groups.count, groups.items);
}
