#include "core/process/terminal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_terminal(void)
{
    return open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

bool terminal_is_present(void)
{
    AUTO_CLOSE int device = open_terminal();

    return device >= 0;
}

static bool is_piped(int stream)
{
    struct stat status;

    return fstat(stream, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

struct terminal terminal_save(void)
{
    const tcflag_t cooked = ICANON | ECHO;
    AUTO_CLOSE int device = open_terminal();
    struct terminal terminal = {0};

    terminal.saved = device >= 0 && tcgetpgrp(device) == getpgrp() &&
                     !is_piped(STDOUT_FILENO) && !is_piped(STDERR_FILENO) &&
                     tcgetattr(device, &terminal.mode) == 0 &&
                     (terminal.mode.c_lflag & cooked) == cooked;
    return terminal;
}

void terminal_note_victims(struct terminal *terminal, const pid_list *victims)
{
    AUTO_CLOSE int device = terminal->saved ? open_terminal() : -1;
    pid_t group = device < 0 ? 0 : tcgetpgrp(device);

    array_each(process, victims) {
        if (group > 0 && getpgid(*process) == group) {
            terminal->borrower = group;
            return;
        }
    }
}

static bool hold_foreground(const struct terminal *terminal, int device)
{
    pid_t group = tcgetpgrp(device);

    return group == getpgrp() || (group > 0 && group == terminal->borrower &&
                                  tcsetpgrp(device, getpgrp()) == 0);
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
    static const char tidy[] = "\0337\033[?1049l\033[?25h";
    AUTO_CLOSE int device = terminal->saved ? open_terminal() : -1;
    struct termios now = {0};

    if (device >= 0 && hold_foreground(terminal, device) &&
        tcgetattr(device, &now) == 0 && !same_mode(&now, &terminal->mode) &&
        tcsetattr(device, TCSANOW, &terminal->mode) == 0 &&
        !string_equal(getenv("TERM") ?: "", "dumb")) {
        (void)!write(device, tidy, strlen(tidy));
    }
}
