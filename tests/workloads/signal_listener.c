/* Prints its pid, then the number and value of each signal that it catches.
 * It echoes its input, and exits with 7 at the end of that. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void report(int signal, siginfo_t *info, void *context)
{
    (void)context;
    /* Safe here, since main is never inside stdio when a signal comes. */
    dprintf(STDOUT_FILENO, "%d %d\n", signal,
            info->si_code == SI_QUEUE ? info->si_value.sival_int : 0);
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = report,
                               .sa_flags = SA_SIGINFO | SA_RESTART};
    sigset_t before;
    char block[256];

    sigfillset(&action.sa_mask);
    sigprocmask(SIG_BLOCK, &action.sa_mask, &before);
    for (int signal = 1; signal <= SIGRTMAX; signal++) {
        if (signal != SIGTSTP && signal != SIGTTIN && signal != SIGTTOU) {
            sigaction(signal, &action, NULL);
        }
    }
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    sigprocmask(SIG_SETMASK, &before, NULL);
    for (;;) {
        ssize_t length = read(STDIN_FILENO, block, sizeof block);

        if (length <= 0 || write(STDOUT_FILENO, block, length) != length) {
            return length == 0 ? 7 : 1;
        }
    }
}
