#include "runner/sandbox.h"

#include "lib/access/ports.h"
#include "lib/util/file.h"
#include "lib/util/strbuf.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

const char sandbox_advice[] =
    "--ephemeral needs user namespaces: check the sysctls "
    "user.max_user_namespaces, kernel.unprivileged_userns_clone and "
    "kernel.apparmor_restrict_unprivileged_userns; in Docker, give "
    "--security-opt seccomp=unconfined, apparmor=unconfined and "
    "systempaths=unconfined";

/* Whether resolving the path follows a link that lies in the directory. */
static bool follows_link_in(const char *path, const char *directory)
{
    AUTO_STRV links = {0};

    if (!file_list_links(path, &links)) {
        return true;
    }
    array_each(link, &links) {
        if (path_within(*link, directory)) {
            return true;
        }
    }
    return false;
}

/* A checkout may be anyone's, so a link in it must not lead the writes out. */
static int make_kept(struct sandbox *sandbox, struct error *error)
{
    const char *keep = sandbox->plan->sandbox.keep;
    AUTO_FREE char *here = realpath(".", NULL);
    AUTO_FREE char *resolved = file_resolve(keep, true);

    if (!here) {
        return error_system(error, "cannot find the working directory");
    }
    if (!path_within(resolved, here) && follows_link_in(keep, here)) {
        error_describe(error, 0, "--keep %s leads out of the working directory",
                       keep);
        error_advise(error, "if you mean it, give --keep %s", resolved);
        return -EXDEV;
    }
    if (mkdir(keep, ACCESSPERMS) < 0 && errno != EEXIST) {
        return error_system(error, "cannot make %s", keep);
    }
    snprintf(sandbox->kept, sizeof sandbox->kept, "%s", resolved);
    return 0;
}

int sandbox_prepare(const struct plan *plan, struct sandbox *sandbox,
                    struct error *error)
{
    struct stat status;

    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fstat(stream, &status) == 0 && S_ISDIR(status.st_mode)) {
            return error_set(error, EISDIR,
                             "descriptor %d is a directory, which would lead "
                             "out of the sandbox",
                             stream);
        }
    }
    sandbox->plan = plan;
    if (plan->sandbox.keep) {
        TRY(make_kept(sandbox, error));
    }
    sandbox->user = geteuid();
    sandbox->group = getegid();
    sandbox->ports = ports_of_kernel();
    sandbox->namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID |
                          CLONE_NEWIPC | CLONE_NEWUTS |
                          (plan->sandbox.network ? 0 : CLONE_NEWNET);
    return 0;
}

static int write_setting(const char *path, const char *value,
                         struct error *error)
{
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CLOEXEC);

    if (file < 0 || write(file, value, strlen(value)) < 0) {
        int result = error_system(error, "cannot write %s", path);

        error_advise(error, "%s", sandbox_advice);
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

    TRY(write_setting("/proc/self/setgroups", "deny", error));
    TRY(write_setting("/proc/self/uid_map", user, error));
    return write_setting("/proc/self/gid_map", group, error);
}

static int raise_loopback(struct error *error)
{
    AUTO_CLOSE int handle = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};

    if (handle < 0 || ioctl(handle, SIOCSIFFLAGS, &request) < 0) {
        return error_system(error, "cannot bring up the sandbox's loopback");
    }
    return 0;
}

/* A new network starts with the kernel's default range, but rules are learned
 * with the host's. If this fails, the tool is only refused more. */
static void copy_port_range(const struct sandbox *sandbox)
{
    AUTO_FREE char *range =
        string_format("%u %u", sandbox->ports.first, sandbox->ports.last);
    struct error ignored;

    (void)write_setting(kernel_ports_setting, range, &ignored);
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
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    /* Through an inherited directory, writes would reach the real disk. */
    closefrom(STDERR_FILENO + 1);
    TRY(map_identity(sandbox, error));
    if (!sandbox->plan->sandbox.network) {
        copy_port_range(sandbox);
        TRY(raise_loopback(error));
    }
    TRY(sandbox_mount(sandbox, error));
    if ((sandbox->plan->leaves_group && setpgid(0, 0) < 0) ||
        setenv("TMPDIR", "/tmp", 1) < 0 || prctl(PR_SET_DUMPABLE, 0L) < 0) {
        return error_system(error, "cannot prepare the sandbox");
    }
    pid_t tool = fork();
    if (tool > 0) {
        reap();
    }
    if (tool < 0 || syscall(SYS_capset, &header, none) < 0) {
        return error_system(error, "cannot start the command in the sandbox");
    }
    return 0;
}
