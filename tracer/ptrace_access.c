#include "core/process/proc.h"
#include "tracer/ptrace_call.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/xattr.h>

static uint64_t read_word(pid_t task, uint64_t address, size_t size)
{
    uint64_t word = 0;

    proc_read_memory(task, address, &word, size);
    return word;
}

static char *name_directory(pid_t task, const struct call *call, uint8_t index)
{
    int descriptor =
        index == NO_ARGUMENT ? AT_FDCWD : (int)call->arguments[index];
    AUTO_FREE char *link = descriptor == AT_FDCWD
                               ? string_copy("cwd")
                               : string_format("fd/%d", descriptor);

    return proc_link(task, link);
}

static char *read_opened(pid_t task, const struct call *call,
                         struct access_reading *reading)
{
    const struct access_step *step = reading->step;
    AUTO_FREE char *link = string_format("fd/%d", (int)reading->result);
    AUTO_FREE char *path = string_format("/proc/%d/%s", task, link);
    struct stat status = {0};

    reading->flags =
        step->index == NO_ARGUMENT ? 0 : call->arguments[step->index];
    if (step->way == WAY_OPEN_HOW) {
        reading->flags = read_word(task, reading->flags, sizeof reading->flags);
    }
    stat(path, &status);
    reading->mode = status.st_mode;
    return proc_link(task, link);
}

static char *read_address(pid_t task, const struct call *call, char *bytes,
                          struct access_reading *reading)
{
    const struct access_step *step = reading->step;
    size_t word = abis[call->abi].narrow ? sizeof(uint32_t) : sizeof(uint64_t);
    uint64_t address = call->arguments[step->index];
    size_t size = (uint32_t)call->arguments[step->index + 1];
    AUTO_FREE char *path = string_format(
        "/proc/%d/fd/%d", task, (int)call->arguments[step->descriptor]);
    char protocol[32] = "";

    if (step->way != WAY_ADDRESS) {
        size = read_word(task, address + word, sizeof(socklen_t));
        address = read_word(task, address, word);
    }
    size =
        size < sizeof(struct sockaddr_un) ? size : sizeof(struct sockaddr_un);
    ssize_t length = address ? proc_read_memory(task, address, bytes, size) : 0;
    reading->size = length > 0 ? (size_t)length : 0;
    if (length == -EPERM) {
        /* As an Internet address without its protocol, it marks the trace. */
        *bytes = AF_INET;
        reading->size = 1;
        return NULL;
    }
    if (*bytes == AF_UNIX) {
        return name_directory(task, call, NO_ARGUMENT);
    }
    return getxattr(path, "system.sockprotoname", protocol,
                    sizeof protocol - 1) > 0
               ? string_copy(protocol)
               : NULL;
}

static void log_packed(struct access_log *log, pid_t task,
                       const struct call *call, int64_t result)
{
    const struct syscall *syscall =
        access_packed_call((uint32_t)call->arguments[0]);
    uint32_t words[SYSCALL_ARGUMENTS] = {0};

    if (!syscall || result == -EFAULT) {
        return;
    }
    size_t size = (access_steps(syscall)->index + 2U) * sizeof *words;
    if (proc_read_memory(task, (uint32_t)call->arguments[1], words, size) !=
        (ssize_t)size) {
        access_log_unreadable(log);
        return;
    }
    struct call unpacked = {call->abi, syscall_number(syscall, call->abi), {0}};
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        unpacked.arguments[i] = words[i];
    }
    ptrace_log_access(log, task, &unpacked, result);
}

static void log_step(struct access_log *log, pid_t task,
                     const struct call *call, const struct access_step *step,
                     int64_t result)
{
    char bytes[PATH_MAX + 1] = "";
    struct access_reading reading = {
        .step = step, .result = result, .bytes = bytes};
    AUTO_FREE char *base = NULL;

    if (step->way >= WAY_ADDRESS) {
        base = read_address(task, call, bytes, &reading);
    } else if (result >= 0 && step->way == WAY_NAME) {
        reading.size = proc_read_memory(task, call->arguments[step->index],
                                        bytes, PATH_MAX) > 0;
        base = name_directory(task, call, step->descriptor);
    } else if (result >= 0) {
        base = read_opened(task, call, &reading);
    }
    reading.base = base;
    access_log_reading(log, &reading);
}

void ptrace_log_access(struct access_log *log, pid_t task,
                       const struct call *call, int64_t result)
{
    const struct access_step *steps =
        access_steps(syscall_by_number(call->abi, call->number));
    struct call rest = *call;

    if (steps->way == WAY_PACKED) {
        log_packed(log, task, call, result);
        return;
    }
    for (size_t i = 0; i < ACCESS_STEP_LIMIT && steps[i].way; i++) {
        log_step(log, task, call, &steps[i], result);
    }
    for (int64_t sent = 1; steps->way == WAY_MESSAGES && sent < result;
         sent++) {
        rest.arguments[steps->index] +=
            sizeof(struct mmsghdr) / (abis[call->abi].narrow ? 2 : 1);
        log_step(log, task, &rest, steps, result);
    }
}
