/* Does jobs for which libc makes one call on x86-64 and another on arm64. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) ((call) < 0 ? err(1, "%s", #call) : (void)0)

static void change_files(void)
{
    char target[8];

    MUST(mkdir("chores", 0700));
    MUST(creat("chores/a", 0600));
    MUST(access("chores/a", R_OK));
    MUST(chmod("chores/a", 0400));
    MUST(chown("chores/a", getuid(), getgid()));
    MUST(rename("chores/a", "chores/b"));
    MUST(link("chores/b", "chores/c"));
    MUST(symlink("b", "chores/d"));
    MUST(readlink("chores/d", target, sizeof target));
    MUST(unlink("chores/b"));
    MUST(unlink("chores/c"));
    MUST(unlink("chores/d"));
    MUST(rmdir("chores"));
}

static void await_child(void)
{
    struct epoll_event event;
    int ends[2];

    MUST(pipe(ends));
    MUST(dup2(ends[0], 20));
    pid_t child = fork();
    if (child == 0) {
        _exit(write(ends[1], "", 1) != 1);
    }
    MUST(child);
    MUST(poll(&(struct pollfd){.fd = 20, .events = POLLIN}, 1, -1));
    MUST(epoll_wait(epoll_create(1), &event, 1, 0));
    MUST(waitpid(child, NULL, 0));
}

int main(void)
{
    alarm(100);
    MUST(getpgrp());
    change_files();
    await_child();
    puts("done");
    return 0;
}
