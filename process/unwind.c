#include "process/unwind.h"

#include "lib/util/file.h"
#include "lib/util/library.h"
#include "process/self.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TIME_LIMIT_SECONDS = 10
};

/* Enough to read separate debug files. Any other call fails. */
static const char allowed[] =
    "read pread64 write close lseek fstat newfstatat statx readlink readlinkat "
    "getcwd getrandom dup brk munmap mremap madvise futex exit_group "
    "rt_sigreturn sigaltstack "
    "openat(O_RDONLY) fcntl(F_GETFD) fcntl(F_SETFD) fcntl(F_DUPFD_CLOEXEC) "
    "mmap(PROT_READ) mmap(PROT_WRITE) mprotect(PROT_READ) mprotect(PROT_WRITE)";
/* These last only until libdw is loaded, so that it loads nothing further, such
 * as a debuginfod client. */
static const char for_loading[] =
    "mmap mprotect prctl(PR_SET_NO_NEW_PRIVS) seccomp";

static int confine_and_load(struct error *error)
{
    AUTO_FREE char *at_first = string_format("%s %s", allowed, for_loading);

    TRY(self_allow_only(at_first, error));
    TRY(library_load(LIBRARY_ELF, error));
    TRY(library_load(LIBRARY_DW, error));
    return self_allow_only(allowed, error);
}

void unwind_load_now(void)
{
    struct error ignored;

    (void)library_load(LIBRARY_ELF, &ignored);
    (void)library_load(LIBRARY_DW, &ignored);
}

static void __attribute__((noreturn))
run_helper(const struct stack_samples *samples, int output)
{
    struct error error;
    sigset_t none;

    signal(SIGALRM, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(TIME_LIMIT_SECONDS);
    unsetenv("DEBUGINFOD_URLS");
    if (confine_and_load(&error) == 0) {
        unwind_write(samples, output);
    }
    _exit(0);
}

static void read_stack(char *line, frame_list *frames)
{
    const struct strbuf content = {line, strlen(line), 0};
    AUTO_JSON *document = NULL;
    struct error ignored;

    if (json_parse(&content, "stack", &document, &ignored) == 0) {
        struct node root = node_root(document, "stack");

        if (stack_from_json(MEMBER(&root, "frames"), frames, &ignored) < 0) {
            stack_done(frames);
        }
    }
}

void unwind_samples(const struct stack_samples *samples, frame_list *stacks)
{
    AUTO_STRBUF lines = {0};
    struct error ignored;
    int ends[2];

    if (samples->list.count == 0 || pipe2(ends, O_CLOEXEC) < 0) {
        return;
    }
    pid_t helper = fork();
    if (helper == 0) {
        close(ends[0]);
        run_helper(samples, ends[1]);
    }
    close(ends[1]);
    file_read_descriptor(ends[0], "stacks", &lines, &ignored);
    close(ends[0]);
    if (helper > 0) {
        kill(helper, SIGKILL);
        waitpid(helper, NULL, 0);
    }
    char *rest = lines.data;
    for (size_t i = 0; rest && i < samples->list.count; i++) {
        read_stack(strsep(&rest, "\n"), &stacks[i]);
    }
}
