#include "process/exec.h"

#include "lib/util/strbuf.h"

#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int check_executable(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0) {
        return errno == EACCES ? -EACCES : -ENOENT;
    }
    return S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0 ? 0 : -EPERM;
}

int exec_find_program(const char *name, char **ret_path)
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

/* A shell takes a file that the kernel cannot execute for a script. */
static char **make_shell_argv(char *path, char *const *argv)
{
    static char shell[] = "/bin/sh";
    size_t argc = 0;

    while (argv[argc]) {
        argc++;
    }
    char **shell_argv = memory_zeroed(argc + 2, sizeof *shell_argv);
    memcpy(shell_argv + 1, argv, argc * sizeof *shell_argv);
    shell_argv[0] = shell;
    shell_argv[1] = path;
    return shell_argv;
}

/* Keys each call of exec_command's that the filter would not allow. */
static void key_filter(struct exec *exec, const struct filter *filter)
{
    const uint32_t needed[FILTER_KEYED_LIMIT] = {SYS_execve, SYS_exit_group,
                                                 SYS_write};
    uint32_t keyed[FILTER_KEYED_LIMIT];
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(needed) - !exec->prints_failure; i++) {
        const struct call call = {ABI_NATIVE,
                                  needed[i],
                                  {UINT64_MAX, UINT64_MAX, UINT64_MAX, 0,
                                   exec->key[0], exec->key[1]}};
        uint32_t action = 0;

        if (filter_evaluate(filter, &call, &action) < 0 ||
            action != SECCOMP_RET_ALLOW) {
            keyed[count++] = needed[i];
        }
    }
    exec->filter.flags = filter->flags;
    filter_append(&exec->filter, filter);
    filter_add_key(&exec->filter, keyed, count, exec->key);
}

int exec_prepare(struct exec *exec, const struct filter *filter)
{
    struct error *error = &exec->failure->error;
    AUTO_STRBUF printable = {0};
    int found = exec_find_program(exec->argv[0], &exec->path);

    if (found < 0) {
        exec->failure->status =
            found == -EPERM ? STATUS_CANNOT_EXECUTE : STATUS_NOT_FOUND;
        error_describe(error, 0, "%s: %s", exec->argv[0],
                       found == -EPERM ? "not executable"
                                       : "command not found");
        return found;
    }
    exec->shell_argv = make_shell_argv(exec->path, exec->argv);
    strbuf_add_printable(&printable, exec->path);
    exec->printable_path = strbuf_take(&printable);
    if (getrandom(exec->key, sizeof exec->key, 0) != sizeof exec->key) {
        return error_system(error, "cannot get random bytes");
    }
    if (filter) {
        key_filter(exec, filter);
    }
    return 0;
}

static long keyed_call(const struct exec *exec, long number, uintptr_t first,
                       const void *second, uintptr_t third)
{
    return syscall(number, first, second, third, 0L, exec->key[0],
                   exec->key[1]);
}

/* The filter is in force, so nothing here may allocate. */
void exec_command(const struct exec *exec)
{
    struct exec_failure *failure = exec->failure;
    struct error *error = &failure->error;

    failure->status = 0;
    keyed_call(exec, SYS_execve, (uintptr_t)exec->path, exec->argv,
               (uintptr_t)environ);
    if (errno == ENOEXEC) {
        keyed_call(exec, SYS_execve, (uintptr_t)exec->shell_argv[0],
                   exec->shell_argv, (uintptr_t)environ);
    }
    failure->cause = errno;
    failure->status =
        failure->cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    snprintf(error->message, sizeof error->message, "cannot execute %.800s: %s",
             exec->printable_path, strerror(failure->cause));
    snprintf(error->remedy, sizeof error->remedy, "%s",
             failure->cause == EACCES && exec->advice ? exec->advice : "");
    if (exec->prints_failure) {
        char lines[sizeof *error + sizeof "snug: \n  \n"];

        snprintf(lines, sizeof lines, "snug: %s%s%s\n", error->message,
                 *error->remedy ? "\n  " : "", error->remedy);
        keyed_call(exec, SYS_write, STDERR_FILENO, lines, strlen(lines));
    }
    keyed_call(exec, SYS_exit_group, (uintptr_t)failure->status, NULL, 0);
    __builtin_trap();
}

void exec_done(struct exec *exec)
{
    free(exec->path);
    free(exec->shell_argv);
    free(exec->printable_path);
    filter_done(&exec->filter);
}
