#include "core/process/launch.h"

#include "core/process/relay.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct launch_failure {
    int status; /* zero while nothing has failed */
    struct error error;
};

/* Everything that is needed once the filter is in force. */
struct execution {
    char *path;
    char **through_shell;
    char *printable;
    uint64_t key[2];
};

static void execution_done(struct execution *execution)
{
    free(execution->path);
    free(execution->through_shell);
    free(execution->printable);
}

static int check_executable(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0) {
        return errno == EACCES ? -EACCES : -ENOENT;
    }
    return S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0 ? 0 : -EPERM;
}

int launch_find_program(const char *name, char **ret_path)
{
    AUTO_FREE char *directories =
        string_copy(getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin");
    bool forbidden = false;

    if (strchr(name, '/')) {
        *ret_path = string_copy(name);
        return 0;
    }
    for (char *rest = directories; *name && rest;) {
        const char *directory = strsep(&rest, ":");
        AUTO_FREE char *path =
            string_format("%s/%s", *directory ? directory : ".", name);
        int result = check_executable(path);

        if (result == 0) {
            *ret_path = TAKE(path, NULL);
            return 0;
        }
        forbidden |= result == -EPERM;
    }
    return forbidden ? -EPERM : -ENOENT;
}

static int find_program(const char *name, char **ret_path,
                        struct launch_failure *failure)
{
    int result = launch_find_program(name, ret_path);

    if (result < 0) {
        failure->status =
            result == -EPERM ? STATUS_CANNOT_EXECUTE : STATUS_NOT_FOUND;
        error_describe(&failure->error, 0, "%s: %s", name,
                       result == -EPERM ? "not executable"
                                        : "command not found");
    }
    return result;
}

static int load_filter(const struct launch_plan *plan,
                       const struct execution *execution, bool in_place,
                       struct error *error)
{
    const uint32_t needed[FILTER_KEYED_LIMIT] = {SYS_execve, SYS_exit_group,
                                                 SYS_write};
    uint32_t keyed[FILTER_KEYED_LIMIT];
    size_t count = 0;
    /* Never released: freeing it could take a call that is now forbidden. */
    static struct filter filter;

    for (size_t i = 0; i < COUNT_OF(needed) - !in_place; i++) {
        const struct call call = {ABI_NATIVE,
                                  needed[i],
                                  {UINT64_MAX, UINT64_MAX, UINT64_MAX, 0,
                                   execution->key[0], execution->key[1]}};
        uint32_t action = 0;

        if (filter_evaluate(plan->filter, &call, &action) < 0 ||
            action != SECCOMP_RET_ALLOW) {
            keyed[count++] = needed[i];
        }
    }
    filter.flags = plan->filter->flags;
    filter_append(&filter, plan->filter);
    filter_add_key(&filter, keyed, count, execution->key);
    if (plan->keep_privileges && filter_load(&filter) == 0) {
        return 0;
    }
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0) {
        return error_system(error, "cannot set no_new_privs");
    }
    int result = filter_load(&filter);
    if (result < 0) {
        error_describe(error, -result, "the kernel refused the seccomp filter");
        error_advise(error, "snug needs a kernel with seccomp filters, and a "
                            "container that lets it load one");
    }
    return result;
}

static long keyed_call(const struct execution *execution, long number,
                       uintptr_t first, const void *second, uintptr_t third)
{
    return syscall(number, first, second, third, 0L, execution->key[0],
                   execution->key[1]);
}

/* The filter is in force, so nothing here may allocate. */
static void __attribute__((noreturn))
execute(const struct launch_plan *plan, const struct execution *execution,
        bool in_place, struct launch_failure *failure)
{
    keyed_call(execution, SYS_execve, (uintptr_t)execution->path, plan->command,
               (uintptr_t)environ);
    if (errno == ENOEXEC) {
        keyed_call(execution, SYS_execve,
                   (uintptr_t)execution->through_shell[0],
                   execution->through_shell, (uintptr_t)environ);
    }
    int cause = errno;
    struct error *error = &failure->error;
    failure->status =
        cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    snprintf(error->message, sizeof error->message, "cannot execute %.800s: %s",
             execution->printable, strerror(cause));
    snprintf(error->remedy, sizeof error->remedy, "%s",
             cause == EACCES && plan->exec_advice ? plan->exec_advice : "");
    if (in_place) {
        char words[sizeof *error + sizeof "snug: \n  \n"];

        snprintf(words, sizeof words, "snug: %s%s%s\n", error->message,
                 *error->remedy ? "\n  " : "", error->remedy);
        keyed_call(execution, SYS_write, STDERR_FILENO, words, strlen(words));
    }
    keyed_call(execution, SYS_exit_group, (uintptr_t)failure->status, NULL, 0);
    __builtin_trap();
}

/* As in a shell, a file that the kernel cannot execute is taken for a script.
 */
static char **shell_command(char *path, char *const *command)
{
    static char shell[] = "/bin/sh";
    size_t count = 0;

    while (command[count]) {
        count++;
    }
    char **words = memory_zeroed(count + 2, sizeof *words);
    memcpy(words + 1, command, count * sizeof *words);
    words[0] = shell;
    words[1] = path;
    return words;
}

/* ASan calls sigaltstack before a function that does not return, and by then
 * the filter is in force. */
static int __attribute__((no_sanitize("address")))
become(const struct launch_plan *plan, bool in_place,
       struct launch_failure *failure)
{
    CLEANUP(execution_done) struct execution execution = {0};
    struct error *error = &failure->error;
    AUTO_TEXT printable = {0};

    failure->status = STATUS_FAILED;
    if (plan->prepare) {
        TRY(plan->prepare(plan->context, error));
    }
    TRY(find_program(plan->command[0], &execution.path, failure));
    execution.through_shell = shell_command(execution.path, plan->command);
    text_add_printable(&printable, execution.path);
    execution.printable = text_take(&printable);
    /* The key is made here so that the supervisor never holds it. */
    if (getrandom(execution.key, sizeof execution.key, 0) !=
        sizeof execution.key) {
        return error_system(error, "cannot get random bytes");
    }
    if (!in_place) {
        relay_restore_signals();
    }
    if (plan->filter) {
        TRY(load_filter(plan, &execution, in_place, error));
    }
    failure->status = 0;
    execute(plan, &execution, in_place, failure);
}

int launch_in_place(const struct launch_plan *plan, struct outcome *ret_outcome,
                    struct error *error)
{
    struct launch_failure failure = {0};
    int result = become(plan, true, &failure);

    *ret_outcome = (struct outcome){.status = failure.status};
    *error = failure.error;
    return result;
}

int launch_start(const struct launch_plan *plan, struct launch *launch,
                 struct error *error)
{
    int gate[2];
    char word = 0;
    void *page = mmap(NULL, sizeof *launch->failure, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (page == MAP_FAILED) {
        return error_system(error, "cannot share memory with the command");
    }
    *launch = (struct launch){.gate = -1, .failure = page};
    if (pipe2(gate, O_CLOEXEC) < 0) {
        return error_system(error, "cannot make a pipe");
    }
    AUTO_CLOSE int waiting = gate[0];
    launch->gate = gate[1];
    relay_block_signals();
    launch->pid = plan->namespaces
                      ? (pid_t)syscall(SYS_clone, plan->namespaces | SIGCHLD,
                                       0L, 0L, 0L, 0L)
                      : fork();
    if (launch->pid < 0 && plan->namespaces) {
        int result = error_system(error, "cannot make a sandbox");

        error_advise(error, "%s", plan->namespace_advice);
        return result;
    }
    if (launch->pid < 0) {
        return error_system(error, "cannot start a process");
    }
    if (launch->pid == 0) {
        /* If the parent fails or dies first, the command never starts. */
        close(launch->gate);
        if (read(waiting, &word, 1) == 1) {
            become(plan, false, launch->failure);
        } else {
            error_describe(&launch->failure->error, 0,
                           "the command was never released");
            launch->failure->status = STATUS_FAILED;
        }
        _exit(launch->failure->status ?: STATUS_FAILED);
    }
    return 0;
}

/* Otherwise a reader would not see the end of a stream that the tool closed. */
static void let_go_of_streams(void)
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
    /* It fails only if the child is dead, which the caller learns by waiting.
     */
    if (write(launch->gate, "", 1) == 1) {
        let_go_of_streams();
    }
    descriptor_release(&launch->gate);
    launch->gate = -1;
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
