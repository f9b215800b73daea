#include "process/operands.h"
#include "process/proc.h"
#include "tracer/ptrace/call.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>

static char *read_opened(pid_t task, const struct call *call, char *name,
                         struct operand_value *value)
{
    const struct operand *operand = value->operand;
    AUTO_FREE char *link = string_format("fd/%d", (int)value->result);
    AUTO_FREE char *path = string_format("/proc/%d/%s", task, link);
    struct stat status = {0};

    value->flags = operand_open_flags(task, call, operand);
    proc_read_memory(task, call->arguments[operand_name_index(operand)], name,
                     PATH_MAX);
    stat(path, &status);
    value->mode = status.st_mode;
    return proc_link(task, link);
}

static char *read_address(pid_t task, const struct call *call, char *bytes,
                          struct operand_value *value)
{
    ssize_t length = operand_read_address(task, call, value->operand, bytes);

    if (length == 0) {
        return NULL;
    }
    value->size = length > 0 ? (size_t)length : 0;
    if (length == -EPERM) {
        /* As an Internet address without its protocol, it marks the trace. */
        *bytes = AF_INET;
        value->size = 1;
        return NULL;
    }
    return *bytes == AF_UNIX ? operand_directory(task, call, NO_ARGUMENT)
                             : operand_protocol(task, call, value->operand);
}

static void log_packed(struct use_log *log, pid_t task, const struct call *call,
                       int64_t result)
{
    const struct syscall *syscall =
        syscall_of_socketcall((uint32_t)call->arguments[0]);
    uint32_t words[SYSCALL_ARGUMENTS] = {0};

    if (!syscall_has_operands(syscall) || result == -EFAULT) {
        return;
    }
    size_t size = (syscall->operands[0].index + 2U) * sizeof *words;
    if (proc_read_memory(task, (uint32_t)call->arguments[1], words, size) !=
        (ssize_t)size) {
        use_log_unreadable(log);
        return;
    }
    struct call unpacked = {call->abi, syscall_number(syscall, call->abi), {0}};
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        unpacked.arguments[i] = words[i];
    }
    ptrace_log_uses(log, task, &unpacked, result);
}

static void log_operand(struct use_log *log, pid_t task,
                        const struct call *call, const struct operand *operand,
                        int64_t result)
{
    char bytes[PATH_MAX + 1] = "";
    struct operand_value value = {
        .operand = operand, .result = result, .bytes = bytes};
    AUTO_FREE char *base = NULL;

    if (operand->kind >= OPERAND_ADDRESS) {
        base = read_address(task, call, bytes, &value);
        ptrace_note_question(log, task, call, &value);
    } else if (result >= 0 && operand->kind == OPERAND_PATH) {
        value.size = proc_read_memory(task, call->arguments[operand->index],
                                      bytes, PATH_MAX) > 0;
        value.flags = (uint64_t)task << 32 |
                      (uint32_t)call->arguments[operand->index + 1];
        base = operand_directory(task, call, operand->descriptor);
    } else if (result >= 0) {
        base = read_opened(task, call, bytes, &value);
    }
    value.base = base;
    use_log_operand(log, &value);
}

void ptrace_log_uses(struct use_log *log, pid_t task, const struct call *call,
                     int64_t result)
{
    const struct operand *operands =
        syscall_by_number(call->abi, call->number)->operands;
    struct call rest = *call;

    if (operands->kind == OPERAND_PACKED) {
        log_packed(log, task, call, result);
        return;
    }
    ptrace_log_answer(log, task, call, result);
    for (size_t i = 0; i < SYSCALL_OPERAND_LIMIT && operands[i].kind; i++) {
        log_operand(log, task, call, &operands[i], result);
    }
    for (int64_t sent = 1; operands->kind == OPERAND_MESSAGES && sent < result;
         sent++) {
        rest.arguments[operands->index] +=
            sizeof(struct mmsghdr) / (abis[call->abi].compat ? 2 : 1);
        log_operand(log, task, &rest, operands, result);
    }
}

void ptrace_judge_uses(const struct ptracer *ptracer, const struct task *task,
                       const struct call *call)
{
    struct use_log *log = &ptracer->recorder->log;
    AUTO_ACCESS_SET uses = TAKE(log->recent, (struct access_set){0});

    if (uses.count) {
        access_set_sort(&uses);
        event_log_uses(ptracer->check->events, task, call, &uses,
                       SECCOMP_RET_ALLOW);
    }
}
