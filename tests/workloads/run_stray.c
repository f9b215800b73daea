/* Opens a local socket. Given an argument, it opens an internet one as well. */
#include <stdio.h>
#include <sys/socket.h>

static void __attribute__((noinline)) phone_home(void)
{
    puts(socket(AF_INET, SOCK_STREAM, 0) < 0 ? "refused" : "strayed");
}

int main(int argc, char **argv)
{
    (void)argv;
    if (socket(AF_UNIX, SOCK_STREAM, 0) < 0) {
        return 1;
    }
    if (argc > 1) {
        phone_home();
    }
    puts("done");
    return 0;
}
