#include "tracer/ptrace/probes.h"

#include "lib/syscall/describe.h"
#include "process/proc.h"
#include "tracer/uses.h"

#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Part of each path for which rules/ has a refusal with EACCES. */
static const char *const probed_paths[] = {"__pycache__", "/proc/sys/vm/",
                                           "/sys/devices/system/cpu/"};

bool probe_connects_to_nscd(pid_t task, const struct call *call)
{
    struct sockaddr_un address = {0};

    return syscall_role(syscall_by_number(call->abi, call->number)) ==
               ROLE_CONNECT &&
           proc_read_memory(task, call->arguments[1], &address,
                            sizeof address - 1) > 0 &&
           path_is_nscd_socket(address.sun_path);
}

static bool names_probed_path(pid_t task, const struct call *call)
{
    char path[PATH_MAX + 1] = "";
    unsigned index = 0;
    bool probed = false;

    while (index < SYSCALL_ARGUMENTS && !describe_is_path(call, index)) {
        index++;
    }
    if (index < SYSCALL_ARGUMENTS) {
        proc_read_memory(task, call->arguments[index], path, PATH_MAX);
    }
    for (size_t i = 0; i < COUNT_OF(probed_paths); i++) {
        probed |= strstr(path, probed_paths[i]) != NULL;
    }
    return probed;
}

enum probe_verdict probe_judge(const struct rule *rule, pid_t task,
                               const struct call *call)
{
    if (syscall_role(rule->pattern.syscall) == ROLE_SOCKET &&
        (uint32_t)call->arguments[0] == AF_UNIX) {
        return PROBE_UNDECIDED;
    }
    if (rule->action != ACTION_ERRNO(EACCES)) {
        return PROBE_UNKNOWABLE;
    }
    return probe_connects_to_nscd(task, call) || names_probed_path(task, call)
               ? PROBE_EXPECTED
               : PROBE_REAL;
}
