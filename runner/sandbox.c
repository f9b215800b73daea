#include "runner/sandbox.h"

#include "lib/access/ports.h"
#include "lib/util/file.h"
#include "process/proc.h"
#include "process/self.h"
#include "runner/mounts.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int make_kept(struct sandbox *sandbox, struct error *error)
{
    const char *keep = sandbox->plan->sandbox.keep;
    AUTO_FREE char *resolved = file_resolve(keep, true);

    TRY(file_check_stays_here("--keep", keep, error));
    if (mkdir(keep, ACCESSPERMS) < 0 && errno != EEXIST) {
        return error_system(error, "cannot make %s", keep);
    }
    snprintf(sandbox->kept, sizeof sandbox->kept, "%s", resolved);
    return 0;
}

/* Through a directory, a path would lead round the sandbox's mounts. */
static int check_inherited(const struct plan *plan, struct error *error)
{
    AUTO_ARRAY pid_list descriptors = {0};
    struct stat status;

    *array_push(&descriptors) = STDIN_FILENO;
    proc_list_numbers("/proc/self/fd", &descriptors);
    array_each(descriptor, &descriptors) {
        if ((*descriptor <= STDERR_FILENO || !plan->sandbox.ephemeral) &&
            fcntl(*descriptor, F_GETFD) == 0 &&
            fstat(*descriptor, &status) == 0 && S_ISDIR(status.st_mode)) {
            return error_set(error, EISDIR,
                             "descriptor %d is a directory, which would lead "
                             "out of the sandbox",
                             *descriptor);
        }
    }
    return 0;
}

int sandbox_prepare(const struct plan *plan, notify_fn *notify,
                    struct sandbox *sandbox, struct error *error)
{
    TRY(check_inherited(plan, error));
    sandbox->plan = plan;
    sandbox->notify = notify;
    if (plan->sandbox.keep) {
        TRY(make_kept(sandbox, error));
    }
    if (plan->limits_hosts) {
        hosts_file_read(&sandbox->known);
        sandbox->names = names_create(&plan->hosts, &sandbox->known);
        if (!sandbox->names) {
            return error_system(error, "cannot share memory with the relay");
        }
    }
    sandbox->user = geteuid();
    sandbox->group = getegid();
    sandbox->ports = ports_of_kernel();
    sandbox->namespaces =
        CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID |
        (plan_has_private_dirs(plan) ? CLONE_NEWIPC | CLONE_NEWUTS : 0) |
        (plan_has_private_network(plan) ? CLONE_NEWNET : 0);
    return 0;
}

void sandbox_done(struct sandbox *sandbox)
{
    covers_done(&sandbox->covers);
    host_entries_done(&sandbox->known);
    names_destroy(sandbox->names);
}

int sandbox_write_setting(const char *path, const char *value,
                          struct error *error)
{
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CLOEXEC);

    if (file < 0 || write(file, value, strlen(value)) < 0) {
        int result = error_system(error, "cannot write %s", path);

        error_advise(error, "%s", namespace_advice);
        return result;
    }
    return 0;
}

static int map_identity(const struct sandbox *sandbox, struct error *error)
{
    AUTO_FREE char *user =
        string_format("%u %u 1", sandbox->user, sandbox->user);
    AUTO_FREE char *group =
        string_format("%u %u 1", sandbox->group, sandbox->group);

    TRY(sandbox_write_setting("/proc/self/setgroups", "deny", error));
    TRY(sandbox_write_setting("/proc/self/uid_map", user, error));
    return sandbox_write_setting("/proc/self/gid_map", group, error);
}

/* The old working directory lies beneath the new mounts. */
static int enter_anew(const char *here, struct error *error)
{
    return here && chdir(here) == 0
               ? 0
               : error_system(error, "cannot enter the working directory");
}

static int mount_view(const struct sandbox *sandbox, struct error *error)
{
    const struct plan *plan = sandbox->plan;
    const bool private_dirs = plan_has_private_dirs(plan);
    AUTO_FREE char *here = getcwd(NULL, 0);

    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0) {
        int result = error_system(error, "cannot change mounts in the sandbox");

        error_advise(error, "%s", namespace_advice);
        return result;
    }
    if (private_dirs) {
        TRY(private_dirs_mount(sandbox, error));
        TRY(enter_anew(here, error));
        if (setenv("TMPDIR", "/tmp", 1) < 0) {
            return error_system(error, "cannot prepare the sandbox");
        }
    }
    TRY(plan->limits_hosts ? private_network_mount(sandbox, error) : 0);
    TRY(plan->exceptions.count ? covers_mount(sandbox, error) : 0);
    /* Without any capability, root could still write to much of it. */
    TRY(mounts_add_fresh("proc", "/proc",
                         MS_NODEV | MS_NOEXEC | (private_dirs ? MS_RDONLY : 0),
                         NULL, error));
    return enter_anew(here, error);
}

/* When this process ends, the kernel ends every other in the sandbox. */
static void __attribute__((noreturn)) reap(void)
{
    closefrom(STDIN_FILENO);
    while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR) {
    }
    _exit(0);
}

int sandbox_enter(const struct sandbox *sandbox, struct error *error)
{
    const struct plan *plan = sandbox->plan;

    /* Through an inherited file, writes would reach the real disk. */
    if (plan->sandbox.ephemeral) {
        closefrom(STDERR_FILENO + 1);
    }
    TRY(map_identity(sandbox, error));
    if (plan_has_private_network(plan)) {
        TRY(private_network_raise(sandbox, error));
    }
    TRY(mount_view(sandbox, error));
    if ((plan->leaves_group && setpgid(0, 0) < 0) ||
        prctl(PR_SET_DUMPABLE, 0L) < 0) {
        return error_system(error, "cannot prepare the sandbox");
    }
    pid_t tool = fork();
    if (tool > 0) {
        reap();
    }
    if (tool < 0) {
        return error_system(error, "cannot start the command in the sandbox");
    }
    return self_drop_capabilities(error);
}
