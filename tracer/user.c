#include "tracer/user.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

static int find_user(const char *name, const struct passwd **ret_user,
                     struct error *error)
{
    char *end = NULL;
    unsigned long number = strtoul(name, &end, 10);

    *ret_user = getpwnam(name);
    if (!*ret_user && !*end && number < UINT32_MAX) {
        *ret_user = getpwuid((uid_t)number);
    }
    return *ret_user ? 0
                     : error_set(error, ENOENT, "--user: there is no user '%s'",
                                 name);
}

int user_check(const char *name, struct error *error)
{
    const struct passwd *user = NULL;

    TRY(find_user(name, &user, error));
    if (geteuid() != 0 && geteuid() != user->pw_uid) {
        return error_set(error, EPERM, "only root can use --user");
    }
    return 0;
}

const char *user_home(const char *name)
{
    const struct passwd *user = NULL;
    struct error ignored;

    return find_user(name, &user, &ignored) == 0 ? user->pw_dir : NULL;
}

int user_become(void *context, struct error *error)
{
    const struct passwd *user = NULL;

    TRY(find_user(context, &user, error));
    uid_t uid = user->pw_uid;
    gid_t gid = user->pw_gid;
    AUTO_FREE char *name = string_copy(user->pw_name);
    if (setenv("HOME", user->pw_dir, 1) < 0 || setenv("USER", name, 1) < 0 ||
        setenv("LOGNAME", name, 1) < 0 ||
        (geteuid() != uid &&
         (initgroups(name, gid) < 0 || setresgid(gid, gid, gid) < 0 ||
          setresuid(uid, uid, uid) < 0))) {
        return error_system(error, "cannot become %s", name);
    }
    return 0;
}
