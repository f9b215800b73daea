#include "process/host.h"

#include "lib/profile/selector.h"
#include "process/terminal.h"

#include <sys/syscall.h>
#include <sys/utsname.h>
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
