#include "process/launch.h"

#include "process/job.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int launch_fork(struct launch *launch, unsigned long namespaces,
                struct error *error)
{
    int gate[2];
    char byte = 0;
    void *page = mmap(NULL, sizeof *launch->failure, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (page == MAP_FAILED) {
        return error_system(error, "cannot share memory with the command");
    }
    *launch = (struct launch){
        .gate = -1, .failure = page, .sandboxed = namespaces != 0};
    if (pipe2(gate, O_CLOEXEC) < 0) {
        return error_system(error, "cannot make a pipe");
    }
    AUTO_CLOSE int waiting = gate[0];
    launch->gate = gate[1];
    job_block_signals();
    launch->pid = namespaces ? (pid_t)syscall(SYS_clone, namespaces | SIGCHLD,
                                              0L, 0L, 0L, 0L)
                             : fork();
    if (launch->pid < 0) {
        return error_system(error, "cannot %s",
                            namespaces ? "make a sandbox" : "start a process");
    }
    if (launch->pid == 0) {
        launch->failure->status = STATUS_FAILED;
        /* If the parent fails or dies first, the command never starts. */
        close(launch->gate);
        if (read(waiting, &byte, 1) != 1) {
            error_describe(&launch->failure->error, 0,
                           "the command was never released");
            launch_exit(launch);
        }
    }
    return 0;
}

void launch_exit(const struct launch *launch)
{
    _exit(launch->failure->status ?: STATUS_FAILED);
}

/* Otherwise a reader would not see the end of a stream that the tool closed. */
static void close_inherited(void)
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    AUTO_ARRAY pid_list descriptors = {0};

    proc_list_numbers("/proc/self/fd", &descriptors);
    array_each(descriptor, &descriptors) {
        if (*descriptor > STDERR_FILENO && fcntl(*descriptor, F_GETFD) == 0) {
            close(*descriptor);
        }
    }
    if (null >= 0) {
        dup2(null, STDIN_FILENO);
        dup2(null, STDOUT_FILENO);
    }
}

void launch_release(struct launch *launch)
{
    /* It fails only if the child is dead, which a wait will show. */
    if (write(launch->gate, "", 1) == 1) {
        close_inherited();
    }
    descriptor_release(&launch->gate);
}

int launch_check(const struct launch *launch, struct outcome *outcome,
                 struct error *error)
{
    if (!launch->failure->status || !launch->failure->error.message[0]) {
        return 0;
    }
    *outcome = (struct outcome){.status = launch->failure->status};
    *error = launch->failure->error;
    return -ENOEXEC;
}

void launch_done(struct launch *launch)
{
    if (launch->failure) {
        descriptor_release(&launch->gate);
        munmap(launch->failure, sizeof *launch->failure);
    }
}
