#include "runner/denied_uses.h"

#include "lib/util/file.h"
#include "process/interpreter.h"
#include "process/operands.h"
#include "process/proc.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/un.h>

enum {
    /* A program, the scripts that the kernel will chain, and a loader. */
    CHAIN_LIMIT = 7
};

struct attempt {
    pid_t task;
    const struct call *call;
    int code;
    struct access_set *uses;
    bool unreadable;
};

/* Names that mean something else to the supervisor, and their places in
 * /proc/PID. */
static const char *const self_relative[][2] = {
    {"/proc/self/", ""},
    {"/proc/thread-self/", ""},
    {"/dev/fd/", "fd/"},
};

/* Returns a new absolute path, or NULL. */
static char *resolve(struct attempt *attempt, const char *name,
                     uint8_t descriptor, bool last_too)
{
    AUTO_FREE char *base =
        *name == '/'
            ? proc_link(attempt->task, "root")
            : operand_directory(attempt->task, attempt->call, descriptor);

    attempt->unreadable |= !base;
    if (!base || *base != '/') {
        return NULL;
    }
    AUTO_FREE char *joined = string_format("%s/%s", base, name);
    for (size_t i = 0; i < COUNT_OF(self_relative); i++) {
        if (string_starts(name, self_relative[i][0])) {
            free(joined);
            joined = string_format("/proc/%d/%s%s", attempt->task,
                                   self_relative[i][1],
                                   name + strlen(self_relative[i][0]));
        }
    }
    return file_resolve(joined, last_too);
}

static char *read_path(struct attempt *attempt, uint8_t index,
                       uint8_t descriptor, bool last_too)
{
    char name[PATH_MAX + 1] = "";

    if (proc_read_memory(attempt->task, attempt->call->arguments[index], name,
                         PATH_MAX) <= 0) {
        attempt->unreadable = true;
        return NULL;
    }
    return resolve(attempt, name, descriptor, last_too);
}

static void add(const struct attempt *attempt, enum access_kind kind,
                const char *path)
{
    if (path) {
        *array_push(attempt->uses) = access_of_path(kind, path);
    }
}

/* The argument before a name is its directory, if there is one. */
static uint8_t descriptor_before(uint8_t index)
{
    return index ? (uint8_t)(index - 1) : NO_ARGUMENT;
}

static void add_open(struct attempt *attempt, const struct operand *operand)
{
    const uint64_t flags =
        operand_open_flags(attempt->task, attempt->call, operand);
    const uint8_t index = operand_name_index(operand);
    const bool queue = operand->effect == EFFECT_QUEUE;
    AUTO_FREE char *path =
        queue ? string_copy(QUEUE_DIRECTORY)
              : read_path(attempt, index, descriptor_before(index), true);
    struct stat status = {0};

    if (!path || (flags & O_PATH)) {
        return;
    }
    const bool exists = stat(path, &status) == 0;
    if (S_ISDIR(status.st_mode) && !queue && (flags & O_TMPFILE) != O_TMPFILE) {
        add(attempt, ACCESS_LIST, path);
        return;
    }
    if ((flags & O_ACCMODE) != O_WRONLY) {
        add(attempt, ACCESS_READ, path);
    }
    if ((flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC)) {
        add(attempt, ACCESS_WRITE, path);
    }
    if (!queue && (flags & O_CREAT) && (!exists || (flags & O_EXCL))) {
        add(attempt, ACCESS_CREATE, path);
    }
}

/* The kernel opens each interpreter too, and does not say which it may not. */
static void add_exec(struct attempt *attempt, const struct syscall *syscall)
{
    const uint8_t index = (uint8_t)strcspn(syscall->signature, "s");
    AUTO_FREE char *path =
        read_path(attempt, index, descriptor_before(index), true);

    while (path && attempt->uses->count < CHAIN_LIMIT) {
        AUTO_FREE char *next = interpreter_find(path);

        add(attempt, ACCESS_EXEC, path);
        free(path);
        path = next ? resolve(attempt, next, NO_ARGUMENT, true) : NULL;
    }
}

static void add_name(struct attempt *attempt, const struct operand *operand)
{
    const enum access_kind kind = operand->effect == EFFECT_WRITE ? ACCESS_WRITE
                                  : operand->effect == EFFECT_REMOVE ||
                                          operand->effect == EFFECT_MOVE_FROM
                                      ? ACCESS_REMOVE
                                      : ACCESS_CREATE;
    AUTO_FREE char *path = read_path(attempt, operand->index,
                                     operand->descriptor, kind == ACCESS_WRITE);

    add(attempt, kind, path);
}

/* Within one file system, EXDEV is Landlock's answer to a rename or link by
 * which the file would gain a right. */
static void add_move(struct attempt *attempt, const struct operand *operands)
{
    AUTO_FREE char *from =
        read_path(attempt, operands[0].index, operands[0].descriptor, false);
    AUTO_FREE char *to =
        read_path(attempt, operands[1].index, operands[1].descriptor, false);
    struct stat file;
    struct stat directory;

    if (!from || !to) {
        return;
    }
    AUTO_ACCESS target = access_of_path(ACCESS_WRITE, to);
    access_go_up(&target);
    if (lstat(from, &file) == 0 && stat(target.path, &directory) == 0 &&
        file.st_dev == directory.st_dev) {
        add(attempt, S_ISDIR(file.st_mode) ? ACCESS_MOVE_TREE : ACCESS_MOVE,
            from);
        attempt->uses->items->destination = string_copy(target.path);
    }
}

static void add_unix(struct attempt *attempt, const char *name, bool binds)
{
    if (!*name && !binds && attempt->code == EPERM) {
        *array_push(attempt->uses) =
            (struct access_rule){.kind = ACCESS_UNIX,
                                 .base = BASE_ABSTRACT,
                                 .path = string_copy(name + 1)};
    } else if (*name && attempt->code == EACCES && !path_is_nscd_socket(name)) {
        AUTO_FREE char *path = resolve(attempt, name, NO_ARGUMENT, !binds);

        add(attempt, binds ? ACCESS_CREATE : ACCESS_UNIX, path);
    }
}

static void add_address(struct attempt *attempt, const struct operand *operand)
{
    const bool binds = operand->effect == EFFECT_BIND;
    union {
        struct sockaddr_in internet;
        struct sockaddr_un local;
        char terminated[sizeof(struct sockaddr_un) + 1];
    } address = {.terminated = ""};

    attempt->unreadable |= operand_read_address(attempt->task, attempt->call,
                                                operand, &address) < 0;
    const sa_family_t family = address.local.sun_family;
    if (family == AF_UNIX) {
        add_unix(attempt, address.local.sun_path, binds);
    } else if ((family == AF_INET || family == AF_INET6) &&
               attempt->code == EACCES) {
        AUTO_FREE char *protocol =
            operand_protocol(attempt->task, attempt->call, operand);
        const uint16_t port = ntohs(address.internet.sin_port);

        *array_push(attempt->uses) = access_of_ports(
            binds ? ACCESS_BIND : ACCESS_CONNECT,
            (struct port_range){port, port},
            string_starts(protocol ?: "", "UDP") ? IPPROTO_UDP : IPPROTO_TCP);
    }
}

static void add_paths(struct attempt *attempt, const struct syscall *syscall)
{
    const struct operand *operands = syscall->operands;

    if (syscall->class == CLASS_EXEC) {
        add_exec(attempt, syscall);
    } else if (operands->kind <= OPERAND_OPEN_HOW) {
        add_open(attempt, operands);
    }
    for (size_t i = 0;
         i < SYSCALL_OPERAND_LIMIT && operands[i].kind == OPERAND_PATH; i++) {
        add_name(attempt, &operands[i]);
    }
}

bool denied_uses_find(pid_t task, const struct call *call, int code,
                      struct access_set *uses)
{
    const struct syscall *syscall = syscall_by_number(call->abi, call->number);
    const struct operand *operands = syscall->operands;
    struct attempt attempt = {task, call, code, uses, false};

    if (operands->kind >= OPERAND_ADDRESS) {
        if (code == EACCES || code == EPERM) {
            add_address(&attempt, operands);
        }
    } else if (code == EACCES) {
        add_paths(&attempt, syscall);
    } else if (code == EXDEV && operands[1].kind == OPERAND_PATH) {
        add_move(&attempt, operands);
    }
    access_set_sort(uses);
    return !attempt.unreadable;
}
