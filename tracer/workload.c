#include "tracer/workload.h"

#include "process/job.h"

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
    if (!*ret_user) {
        error_describe(error, 0, "--user: there is no user '%s'", name);
        error_advise(error, "give a name or number that `getent passwd` lists; "
                            "the static snug reads only /etc/passwd");
        return -ENOENT;
    }
    return 0;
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

static int user_become(const char *given, struct error *error)
{
    const struct passwd *user = NULL;

    TRY(find_user(given, &user, error));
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

static int LOADS_FILTER exec_workload(char *const *argv, const char *user,
                                      const struct filter *filter,
                                      struct exec_failure *failure)
{
    AUTO_EXEC exec = {.argv = argv, .failure = failure};

    if (user) {
        TRY(user_become(user, &failure->error));
    }
    TRY(exec_prepare(&exec, filter));
    job_restore_signals();
    /* Try without no_new_privs first: root may, and setuid programs then keep
     * working. */
    if (filter && filter_load(&exec.filter, &failure->error) < 0) {
        TRY(filter_set_no_new_privs(&failure->error));
        TRY(filter_load(&exec.filter, &failure->error));
    }
    exec_command(&exec);
}

int workload_launch(struct launch *launch, char *const *argv, const char *user,
                    const struct filter *filter, struct error *error)
{
    TRY(launch_fork(launch, 0, error));
    if (launch->pid == 0) {
        exec_workload(argv, user, filter, launch->failure);
        launch_exit(launch);
    }
    return 0;
}
