/* Usage: reach_hosts [ACTION HOST PORT]...
 *
 * connect and send reach the host over TCP and UDP; listen serves on it. */
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int act(const char *action, const struct addrinfo *host)
{
    int channel = socket(host->ai_family, host->ai_socktype, 0);

    if (strcmp(action, "listen") == 0) {
        return bind(channel, host->ai_addr, host->ai_addrlen)
                   ?: listen(channel, 8);
    }
    int result =
        host->ai_socktype == SOCK_DGRAM
            ? (int)sendto(channel, "", 1, 0, host->ai_addr, host->ai_addrlen)
            : connect(channel, host->ai_addr, host->ai_addrlen);
    close(channel);
    return result;
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 2 < argc; i += 3) {
        const struct addrinfo hints = {
            .ai_socktype = strcmp(argv[i], "send") ? SOCK_STREAM : SOCK_DGRAM};
        struct addrinfo *host = NULL;

        if (getaddrinfo(argv[i + 1], argv[i + 2], &hints, &host) ||
            act(argv[i], host) < 0) {
            fprintf(stderr, "cannot %s %s\n", argv[i], argv[i + 1]);
            return 1;
        }
        freeaddrinfo(host);
    }
    return 0;
}
