#include "tracer/tracer.h"

#include "process/proc.h"
#include "tracer/ebpf/ebpf.h"
#include "tracer/engine/client.h"
#include "tracer/ptrace/ptrace.h"
#include "tracer/workload.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

const char *const backend_names[BACKEND_COUNT] = {
    [BACKEND_AUTO] = "auto",
    [BACKEND_EBPF] = "ebpf",
    [BACKEND_PTRACE] = "ptrace",
};

static int check_pid(pid_t pid, struct error *error)
{
    if (!proc_is_alive(pid) || pid == getpid()) {
        return error_set(error, ESRCH, "there is no process %d", pid);
    }
    pid_t process = (pid_t)proc_status(pid, "Tgid", 10, 0);
    if (process != pid) {
        error_describe(error, 0, "%d is a thread", pid);
        error_advise(error, "give its process: --pid %d", process);
        return -EINVAL;
    }
    return 0;
}

static bool is_root_cgroup(const char *path)
{
    static const ino_t root_inode = 1;
    struct statfs system;
    struct stat directory;

    return statfs(path, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC &&
           stat(path, &directory) == 0 && directory.st_ino == root_inode;
}

static void warn_of_target(const struct trace_request *request)
{
    const char *client = request->command && !request->container
                             ? client_find(request->command)
                             : NULL;

    if (client) {
        request->job.notify(
            "warning: %s is an engine's client, so these calls are not the "
            "container's; use snug trace --container, or run snug inside it",
            client);
    }
    if (request->cgroup && is_root_cgroup(request->cgroup)) {
        request->job.notify("warning: %s is the root cgroup, so this records "
                            "the whole machine",
                            request->cgroup);
    }
}

static int run_backend(struct recorder *recorder, struct outcome *ret_outcome,
                       struct error *error)
{
    const struct trace_request *request = recorder->request;
    const char *demanding = request->cgroup      ? "--cgroup"
                            : request->container ? "--container"
                                                 : NULL;
    bool loaded = false;

    if (request->backend == BACKEND_PTRACE && demanding) {
        return error_set(error, EINVAL, "%s needs the eBPF back end",
                         demanding);
    }
    if (request->backend != BACKEND_PTRACE) {
        int result = ebpf_trace(recorder, &loaded, ret_outcome, error);

        if (!loaded && demanding) {
            error_prefix(error, "%s needs the eBPF back end", demanding);
        }
        if (loaded || demanding || request->backend == BACKEND_EBPF) {
            return result;
        }
    }
    return ptrace_trace(recorder, ret_outcome, error);
}

int tracer_run(const struct trace_request *request, struct trace *trace,
               struct outcome *ret_outcome, struct error *error)
{
    AUTO_RECORDER recorder = {0};

    *ret_outcome = (struct outcome){.status = STATUS_FAILED};
    if (request->user) {
        TRY(user_check(request->user, error));
    }
    if (request->pid) {
        TRY(check_pid(request->pid, error));
    }
    warn_of_target(request);
    recorder_start(&recorder, request, trace);
    TRY(run_backend(&recorder, ret_outcome, error));
    return recorder_finish(&recorder, ret_outcome, error);
}
