#include "process/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_terminal(void)
{
    return open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

bool terminal_is_present(void)
{
    AUTO_CLOSE int tty = open_terminal();

    return tty >= 0;
}

static bool is_piped(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

struct terminal terminal_save(void)
{
    const tcflag_t cooked = ICANON | ECHO;
    AUTO_CLOSE int tty = open_terminal();
    struct terminal terminal = {0};

    terminal.in_foreground = tty >= 0 && tcgetpgrp(tty) == getpgrp();
    terminal.saved = terminal.in_foreground && !is_piped(STDOUT_FILENO) &&
                     !is_piped(STDERR_FILENO) &&
                     tcgetattr(tty, &terminal.mode) == 0 &&
                     (terminal.mode.c_lflag & cooked) == cooked;
    return terminal;
}

void terminal_note_foreground(struct terminal *terminal,
                              const pid_list *processes)
{
    AUTO_CLOSE int tty = terminal->saved ? open_terminal() : -1;
    pid_t pgrp = tty < 0 ? 0 : tcgetpgrp(tty);

    array_each(process, processes) {
        if (pgrp > 0 && getpgid(*process) == pgrp) {
            terminal->fg_pgrp = pgrp;
            return;
        }
    }
}

void terminal_reclaim(const struct terminal *terminal)
{
    AUTO_CLOSE int tty = terminal->in_foreground ? open_terminal() : -1;
    pid_t pgrp = tty < 0 ? 0 : tcgetpgrp(tty);

    if (pgrp > 1 && killpg(pgrp, 0) < 0 && errno == ESRCH) {
        tcsetpgrp(tty, getpgrp());
    }
}

static bool take_foreground(const struct terminal *terminal, int tty)
{
    pid_t pgrp = tcgetpgrp(tty);

    return pgrp == getpgrp() || (pgrp > 0 && pgrp == terminal->fg_pgrp &&
                                 tcsetpgrp(tty, getpgrp()) == 0);
}

static bool same_mode(const struct termios *a, const struct termios *b)
{
    return a->c_iflag == b->c_iflag && a->c_oflag == b->c_oflag &&
           a->c_cflag == b->c_cflag && a->c_lflag == b->c_lflag &&
           memcmp(a->c_cc, b->c_cc, sizeof a->c_cc) == 0;
}

void terminal_restore(const struct terminal *terminal)
{
    /* Leaving the alternate screen restores the cursor even if that screen was
     * not in use, so the cursor is saved first. Then it is shown. */
    static const char reset[] = "\0337\033[?1049l\033[?25h";
    AUTO_CLOSE int tty = terminal->saved ? open_terminal() : -1;
    struct termios now = {0};

    if (tty >= 0 && take_foreground(terminal, tty) &&
        tcgetattr(tty, &now) == 0 && !same_mode(&now, &terminal->mode) &&
        tcsetattr(tty, TCSANOW, &terminal->mode) == 0 &&
        !string_equal(getenv("TERM") ?: "", "dumb")) {
        (void)!write(tty, reset, strlen(reset));
    }
}
