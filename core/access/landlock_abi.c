#include "core/access/landlock_abi.h"

#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ASK_VERSION = 1
};

int landlock_abi(void)
{
    long abi =
        syscall(SYS_landlock_create_ruleset, NULL, 0L, (long)ASK_VERSION);

    return abi < 0 ? 0 : (int)abi;
}
