#include "process/proc.h"

#include "lib/util/file.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static char *read_link(const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);

    return length < 0 ? NULL : string_format("%.*s", (int)length, target);
}

int proc_check(struct error *error)
{
    AUTO_FREE char *self = read_link("/proc/self");

    if (self && strtol(self, NULL, 10) == getpid()) {
        return 0;
    }
    error_describe(error, 0, "/proc does not show this PID namespace");
    error_advise(error, "mount it here: mount -t proc proc /proc");
    return -ENOENT;
}

int proc_read(pid_t task, const char *file, struct strbuf *out)
{
    AUTO_FREE char *path = string_format("/proc/%d/%s", task, file);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct error ignored;

    if (fd < 0) {
        return -errno;
    }
    return file_read_descriptor(fd, path, out, &ignored);
}

uint64_t proc_status(pid_t task, const char *field, int base, uint64_t fallback)
{
    AUTO_FREE char *heading = string_format("\n%s:", field);
    AUTO_STRBUF status = {0};

    if (proc_read(task, "status", &status) < 0) {
        return fallback;
    }
    const char *line = strstr(strbuf_string(&status), heading);
    return line ? strtoull(line + strlen(heading), NULL, base) : fallback;
}

char *proc_link(pid_t task, const char *link)
{
    AUTO_FREE char *path = string_format("/proc/%d/%s", task, link);

    return read_link(path);
}

char *proc_name(pid_t task)
{
    AUTO_STRBUF name = {0};

    if (proc_read(task, "comm", &name) < 0 || name.length == 0) {
        return string_copy("?");
    }
    return string_format("%.*s", (int)name.length - 1, name.data);
}

bool proc_thread_is_alive(pid_t thread)
{
    AUTO_STRBUF status = {0};

    return proc_read(thread, "status", &status) == 0 && status.length &&
           !strstr(status.data, "\nState:\tZ") &&
           !strstr(status.data, "\nState:\tX");
}

bool proc_is_tracee(pid_t task)
{
    siginfo_t info;

    return task > 0 && waitid(P_PID, (id_t)task, &info,
                              WEXITED | WNOHANG | WNOWAIT | __WCLONE) == 0;
}

bool proc_is_alive(pid_t process)
{
    return proc_thread_is_alive(process) ||
           proc_status(process, "Threads", 10, 0) > 1;
}

int proc_reopen_regular(int path_fd)
{
    AUTO_FREE char *path = string_format("/proc/self/fd/%d", path_fd);
    struct stat status;

    if (path_fd < 0 || fstat(path_fd, &status) < 0 ||
        !S_ISREG(status.st_mode)) {
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

ssize_t proc_read_memory(pid_t task, uint64_t address, void *buffer,
                         size_t size)
{
    struct iovec local = {buffer, size};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's. */
    struct iovec remote = {(void *)(uintptr_t)address, size};
    ssize_t length = process_vm_readv(task, &local, 1, &remote, 1, 0);

    if (length >= 0 || errno == EFAULT || errno == ESRCH) {
        return length < 0 ? -errno : length;
    }
    /* Some containers forbid process_vm_readv but allow /proc/PID/mem. */
    AUTO_FREE char *path = string_format("/proc/%d/mem", task);
    AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0) {
        return -EPERM;
    }
    length = pread(memory, buffer, size, (off_t)address);
    return length < 0 ? -EFAULT : length;
}

char *proc_exec_name(pid_t task, bool compat)
{
    size_t word = compat ? sizeof(uint32_t) : sizeof(uint64_t);
    AUTO_STRBUF vector = {0};

    if (proc_read(task, "auxv", &vector) < 0) {
        return NULL;
    }
    for (size_t at = 0; at + 2 * word <= vector.length; at += 2 * word) {
        char name[PATH_MAX] = "";
        uint64_t type = 0;
        uint64_t address = 0;

        memcpy(&type, vector.data + at, word);
        memcpy(&address, vector.data + at + word, word);
        if (type == AT_EXECFN &&
            proc_read_memory(task, address, name, sizeof name - 1) > 0) {
            return string_copy(name);
        }
    }
    return NULL;
}

void proc_list_numbers(const char *path, pid_list *numbers)
{
    DIR *directory = opendir(path);

    for (const struct dirent *entry;
         directory && (entry = readdir(directory));) {
        pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);

        if (number > 0) {
            *array_push(numbers) = number;
        }
    }
    if (directory) {
        closedir(directory);
    }
}

static int compare_ids(const void *a, const void *b)
{
    return ORDER(*(const pid_t *)a, *(const pid_t *)b);
}

static void add_member(struct pid_set *set, pid_t process)
{
    lookup_add(&set->lookup, &process, sizeof process, compare_ids);
}

struct pid_set pid_set_of(const pid_list *processes)
{
    struct pid_set set = {0};

    array_each(process, processes) {
        add_member(&set, *process);
    }
    return set;
}

void pid_set_done(struct pid_set *set)
{
    lookup_done(&set->lookup, free);
}

bool proc_is_listed(const struct pid_set *set, pid_t process)
{
    return lookup_find(&set->lookup, &process, compare_ids);
}

pid_t proc_parent(pid_t task)
{
    return (pid_t)proc_status(task, "PPid", 10, 0);
}

bool proc_add_children(pid_list *processes)
{
    AUTO_PID_SET members = pid_set_of(processes);
    AUTO_ARRAY pid_list all = {0};
    size_t before = processes->count;

    proc_list_numbers("/proc", &all);
    array_each(process, &all) {
        if (*process != getpid() && !proc_is_listed(&members, *process) &&
            proc_is_listed(&members, proc_parent(*process))) {
            *array_push(processes) = *process;
            add_member(&members, *process);
        }
    }
    return processes->count > before;
}
