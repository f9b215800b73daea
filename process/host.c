#include "process/host.h"

#include "lib/plan/filter.h"
#include "lib/profile/selector.h"
#include "process/terminal.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LANDLOCK_ASK_VERSION = 1
};

struct host host_assume(enum abi machine)
{
    struct host host = {.machine = machine, .landlock_abi = LANDLOCK_NEWEST};
    struct utsname system;

    if (uname(&system) == 0) {
        kernel_release_parse(system.release, &host.kernel);
    }
    return host;
}

struct host host_find(void)
{
    struct host host = host_assume(ABI_NATIVE);
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0L,
                       (long)LANDLOCK_ASK_VERSION);

    host.landlock_abi = abi < 0 ? 0 : (int)abi;
    host.has_terminal = terminal_is_present();
    host.uid = getuid();
    host.gid = getgid();
    host.knows_ids = host.uid == geteuid() && host.gid == getegid();
    return host;
}

/* The kernel refuses a second listener among a task's filters. */
bool host_may_have_listener(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    const struct sock_fprog program = {1, &allow};
    int status = -1;

    if (prctl(PR_GET_SECCOMP) == 0) {
        return false;
    }
    /* With no exit signal, it can be awaited even if SIGCHLD is ignored. */
    pid_t child = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (child == 0) {
        _exit(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 ||
              syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                      SECCOMP_FILTER_FLAG_NEW_LISTENER, &program) < 0);
    }
    return child < 0 || waitpid(child, &status, __WCLONE) < 0 || status != 0;
}
