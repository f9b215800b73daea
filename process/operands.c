#include "process/operands.h"

#include "process/proc.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/xattr.h>

static uint64_t read_word(pid_t task, uint64_t address, size_t size)
{
    uint64_t word = 0;

    proc_read_memory(task, address, &word, size);
    return word;
}

char *operand_directory(pid_t task, const struct call *call, uint8_t index)
{
    int descriptor =
        index == NO_ARGUMENT ? AT_FDCWD : (int)call->arguments[index];
    AUTO_FREE char *link = descriptor == AT_FDCWD
                               ? string_copy("cwd")
                               : string_format("fd/%d", descriptor);

    return proc_link(task, link);
}

uint8_t operand_name_index(const struct operand *operand)
{
    return operand->index == NO_ARGUMENT ? 0 : (uint8_t)(operand->index - 1);
}

uint64_t operand_open_flags(pid_t task, const struct call *call,
                            const struct operand *operand)
{
    if (operand->index == NO_ARGUMENT) {
        return O_WRONLY | O_CREAT;
    }
    uint64_t argument = call->arguments[operand->index];
    return operand->kind == OPERAND_OPEN_HOW
               ? read_word(task, argument, sizeof argument)
               : argument;
}

ssize_t operand_read_address(pid_t task, const struct call *call,
                             const struct operand *operand, void *address)
{
    size_t word = abis[call->abi].compat ? sizeof(uint32_t) : sizeof(uint64_t);
    uint64_t pointer = call->arguments[operand->index];
    size_t size = (uint32_t)call->arguments[operand->index + 1];

    if (operand->kind != OPERAND_ADDRESS) {
        size = read_word(task, pointer + word, sizeof(socklen_t));
        pointer = read_word(task, pointer, word);
    } else if (pointer && operand->effect == EFFECT_REPORT) {
        size = read_word(task, call->arguments[operand->index + 1],
                         sizeof(socklen_t));
    }
    return pointer ? proc_read_memory(task, pointer, address,
                                      MIN(size, sizeof(struct sockaddr_un)))
                   : 0;
}

char *operand_protocol(pid_t task, const struct call *call,
                       const struct operand *operand)
{
    AUTO_FREE char *path = string_format(
        "/proc/%d/fd/%d", task, (int)call->arguments[operand->descriptor]);
    char protocol[32] = "";

    return getxattr(path, "system.sockprotoname", protocol,
                    sizeof protocol - 1) > 0
               ? string_copy(protocol)
               : NULL;
}

int operand_pointed_flags(pid_t task, const struct call *call,
                          uint64_t *ret_flags)
{
    const struct syscall *syscall = syscall_by_number(call->abi, call->number);

    if (!syscall || syscall->filtered[0].kind != ARGUMENT_POINTED) {
        return 0;
    }
    ssize_t length =
        proc_read_memory(task, call->arguments[syscall->filtered[0].index],
                         ret_flags, sizeof *ret_flags);
    return length < 0 ? (int)length : length == sizeof *ret_flags;
}
