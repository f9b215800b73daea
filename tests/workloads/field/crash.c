/* Crashes if given an argument. Its handler raises the signal again. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void last_words(int number)
{
    (void)!write(STDERR_FILENO, "crashed\n", 8);
    signal(number, SIG_DFL);
    raise(number);
}

int main(int argc, char **argv)
{
    (void)argv;
    signal(SIGSEGV, last_words);
    if (argc > 1) {
        *(volatile int *)8 = 1;
    }
    puts("fine");
}
