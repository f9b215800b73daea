/* Reads what a stopped task has received from a DNS server. */
#include "lib/access/margin.h"
#include "process/operands.h"
#include "process/proc.h"
#include "tracer/ptrace/call.h"

#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>

static uint64_t descriptor_bit(const struct call *call)
{
    return 1ULL << call->arguments[0] % 64;
}

static int compare_inodes(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The inode of the call's socket, or zero. */
static uint64_t find_socket(pid_t task, const struct call *call)
{
    AUTO_FREE char *path =
        string_format("/proc/%d/fd/%d", task, (int)call->arguments[0]);
    struct stat status;

    return stat(path, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino
                                                                : 0;
}

void ptrace_note_question(struct use_log *log, pid_t task,
                          const struct call *call,
                          const struct operand_value *value)
{
    struct in6_addr address;
    uint16_t port = 0;

    if (value->operand->effect == EFFECT_CONNECT &&
        address_of_socket(value->bytes, value->size, &address, &port) &&
        port == DNS_PORT) {
        const uint64_t socket = find_socket(task, call);

        log->sockets.asking_descriptors |= descriptor_bit(call);
        if (socket) {
            lookup_add(&log->sockets.asking, &socket, sizeof socket,
                       compare_inodes);
        }
    }
}

uint64_t ptrace_find_answering(const struct use_log *log, pid_t task,
                               const struct call *call)
{
    const enum syscall_role role =
        syscall_role(syscall_by_number(call->abi, call->number));

    if (role < ROLE_READ ||
        !(log->sockets.asking_descriptors & descriptor_bit(call)) ||
        (role != ROLE_READ &&
         (call->arguments[role == ROLE_RECEIVE ? 3 : 2] & MSG_PEEK))) {
        return 0;
    }
    const uint64_t socket = find_socket(task, call);
    return lookup_find(&log->sockets.asking, &socket, compare_inodes) ? socket
                                                                      : 0;
}

static uint64_t read_word(pid_t task, const struct call *call, uint64_t array,
                          size_t index)
{
    const size_t size =
        abis[call->abi].compat ? sizeof(uint32_t) : sizeof(uint64_t);
    uint64_t word = 0;

    proc_read_memory(task, array + index * size, &word, size);
    return word;
}

static void add_buffer(pid_t task, uint64_t address, size_t size,
                       struct strbuf *received)
{
    AUTO_FREE char *bytes = memory_zeroed(size + 1, 1);

    proc_read_memory(task, address, bytes, size);
    strbuf_add_bytes(received, bytes, size);
}

void ptrace_log_answer(struct use_log *log, pid_t task, const struct call *call,
                       int64_t result)
{
    const uint64_t socket =
        result > 0 ? ptrace_find_answering(log, task, call) : 0;
    const size_t total = (size_t)MIN(result, RECEIVED_BYTES);
    const uint64_t *arguments = call->arguments;
    AUTO_STRBUF received = {0};

    if (!socket) {
        return;
    }
    if (syscall_by_number(call->abi, call->number)->role ==
        ROLE_RECEIVE_MESSAGE) {
        const uint64_t vector = read_word(task, call, arguments[1], 2);

        for (size_t i = 0; i < RECEIVED_BUFFERS && received.length < total;
             i++) {
            const uint64_t room = read_word(task, call, vector, 2 * i + 1);

            add_buffer(task, read_word(task, call, vector, 2 * i),
                       MIN(room, total - received.length), &received);
        }
    } else {
        add_buffer(task, arguments[1], MIN(arguments[2], total), &received);
    }
    AUTO_FREE char *protocol =
        operand_protocol(task, call, &(struct operand){.descriptor = 0});
    answers_take(&log->answers, &(struct answer_part){
                                    socket, protocol && strstr(protocol, "TCP"),
                                    true, received.data, received.length});
}
