/* Usage: run_terminal [-b] COMMAND...
 * Runs the command as a job on a terminal of its own, with -b in the
 * background. Copies what the terminal shows, and then says whether its mode is
 * "kept" or "changed". Exits with the command's status. */
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int play_shell(char **command, int foreground)
{
    struct termios before = {0};
    struct termios after = {0};
    int status = 0;

    signal(SIGTTOU, SIG_IGN);
    tcgetattr(STDIN_FILENO, &before);
    pid_t job = fork();
    if (job == 0) {
        setpgid(0, 0);
        if (foreground) {
            tcsetpgrp(STDIN_FILENO, getpid());
        }
        execvp(*command, command);
        _exit(127);
    }
    waitpid(job, &status, 0);
    tcgetattr(STDIN_FILENO, &after);
    puts(before.c_lflag == after.c_lflag && before.c_oflag == after.c_oflag
             ? "kept"
             : "changed");
    return WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
    int background = argc > 1 && strcmp(argv[1], "-b") == 0;
    int screen = -1;
    int status = 0;
    char block[256];
    pid_t shell =
        argc > 1 + background ? forkpty(&screen, NULL, NULL, NULL) : -1;

    if (shell <= 0) {
        return shell < 0 ? 2 : play_shell(argv + 1 + background, !background);
    }
    for (ssize_t length; (length = read(screen, block, sizeof block)) > 0;) {
        fwrite(block, 1, (size_t)length, stdout);
    }
    waitpid(shell, &status, 0);
    return WEXITSTATUS(status);
}
