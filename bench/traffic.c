/* Usage: traffic serve COMMAND... | traffic stream MIB | traffic connect COUNT
 *
 * The first listens on loopback while the command runs. The port replaces a
 * final PORT in any argument, and is in the environment. The others print how
 * many seconds they took; a connection counts once a byte has come back. */
#include <err.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char chunk[128 << 10];

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons(port),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* Each client says how many bytes it wants. */
static void *answer(void *listener)
{
    for (int client; (client = accept(*(int *)listener, NULL, NULL)) >= 0;) {
        size_t left = 0;
        ssize_t put = recv(client, &left, sizeof left, MSG_WAITALL);

        while (put > 0 && left) {
            put =
                write(client, chunk, left < sizeof chunk ? left : sizeof chunk);
            left -= (size_t)put;
        }
        close(client);
    }
    err(1, "accept");
}

static int serve(char **command)
{
    static int listener;
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    char port[sizeof "65535"];
    pthread_t thread;
    int status = 0;

    listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(listener, (struct sockaddr *)&address, size) < 0 ||
        listen(listener, SOMAXCONN) < 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) < 0) {
        err(1, "listen");
    }
    snprintf(port, sizeof port, "%u", ntohs(address.sin_port));
    for (char **word = command; *word; word++) {
        const char *mark = strstr(*word, "PORT");

        if (mark &&
            asprintf(word, "%.*s%s", (int)(mark - *word), *word, port) < 0) {
            err(1, "asprintf");
        }
    }
    if (*command && fork() == 0) {
        setenv("PORT", port, 1);
        execvp(*command, command);
        err(1, "%s", *command);
    }
    pthread_create(&thread, NULL, answer, &listener);
    return wait(&status) < 0 || status != 0;
}

static void fetch(size_t size)
{
    const struct sockaddr_in address =
        loopback((uint16_t)strtoul(getenv("PORT") ?: "", NULL, 10));
    const int server = socket(AF_INET, SOCK_STREAM, 0);

    if (connect(server, (const struct sockaddr *)&address, sizeof address) <
            0 ||
        write(server, &size, sizeof size) < 0) {
        err(1, "connect");
    }
    while (size) {
        ssize_t got = read(server, chunk, sizeof chunk);

        if (got <= 0) {
            errx(1, "the stream was cut short");
        }
        size -= (size_t)got;
    }
    close(server);
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        errx(2, "see the top of traffic.c");
    }
    if (strcmp(argv[1], "serve") == 0) {
        return serve(argv + 2);
    }
    const size_t amount = strtoul(argv[2], NULL, 10);
    const double start = now();
    if (strcmp(argv[1], "stream") == 0) {
        fetch(amount << 20);
    } else {
        for (size_t i = 0; i < amount; i++) {
            fetch(1);
        }
    }
    printf("%f\n", now() - start);
    return 0;
}
