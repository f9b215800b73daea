/* Usage: access_do VERB TARGET [VERB TARGET...]
 * Uses each file, port or socket, and prints what it read, "ok" or the name of
 * the errno. The verb serve listens on a Unix socket or, given 0, on a free
 * loopback port; it prints the port and then waits to be killed. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MULTIPATH_TCP = 262
};

static union {
    struct sockaddr any;
    struct sockaddr_in inet;
    struct sockaddr_un local;
} address;
static socklen_t length;
static char reply[64];

static int make_socket(const char *target, int type, int protocol)
{
    char *end = NULL;
    unsigned long port = strtoul(target, &end, 10);

    memset(&address, 0, sizeof address);
    if (*end) {
        address.local.sun_family = AF_UNIX;
        strncpy(address.local.sun_path, target,
                sizeof address.local.sun_path - 1);
        length = offsetof(struct sockaddr_un, sun_path) +
                 strlen(address.local.sun_path);
        if (*target == '@') {
            address.local.sun_path[0] = '\0';
        }
    } else {
        address.inet.sin_family = AF_INET;
        address.inet.sin_port = htons(port);
        address.inet.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        length = sizeof address.inet;
    }
    return socket(address.any.sa_family, type, protocol);
}

static long use_socket(const char *verb, const char *target)
{
    int datagram = !strcmp(verb, "send");
    int handle = make_socket(target, datagram ? SOCK_DGRAM : SOCK_STREAM,
                             strcmp(verb, "mptcp") ? 0 : MULTIPATH_TCP);

    if (handle < 0) {
        return -1;
    }
    if (datagram || !strcmp(verb, "fastopen")) {
        return sendto(handle, "x", 1, datagram ? 0 : MSG_FASTOPEN, &address.any,
                      length);
    }
    if (!strcmp(verb, "connect") || !strcmp(verb, "mptcp")) {
        return connect(handle, &address.any, length);
    }
    if (bind(handle, &address.any, length) < 0) {
        return -1;
    }
    if (!strcmp(verb, "serve")) {
        if (listen(handle, SOMAXCONN) < 0 ||
            getsockname(handle, &address.any, &length) < 0) {
            return -1;
        }
        dprintf(STDOUT_FILENO, "%d\n", ntohs(address.inet.sin_port));
        pause();
    }
    return 0;
}

static long use(const char *verb, const char *target)
{
    if (!strcmp(verb, "read")) {
        int file = open(target, O_RDONLY);

        memset(reply, 0, sizeof reply);
        return file < 0 ? -1 : read(file, reply, sizeof reply - 1);
    }
    if (!strcmp(verb, "write")) {
        int file = open(target, O_WRONLY | O_CREAT | O_TRUNC, 0644);

        return file < 0 ? -1 : write(file, "written\n", strlen("written\n"));
    }
    if (!strcmp(verb, "list")) {
        return open(target, O_RDONLY | O_DIRECTORY);
    }
    if (!strcmp(verb, "mkdir")) {
        return mkdir(target, 0755);
    }
    if (!strcmp(verb, "remove")) {
        return unlink(target);
    }
    if (!strcmp(verb, "truncate")) {
        return truncate(target, 0);
    }
    if (!strcmp(verb, "exec")) {
        return execl(target, target, NULL);
    }
    return use_socket(verb, target);
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        strcpy(reply, "ok");
        const char *said =
            use(argv[i], argv[i + 1]) < 0 ? strerrorname_np(errno) : reply;

        dprintf(STDOUT_FILENO, "%.*s%c", (int)strcspn(said, "\n"), said,
                i + 3 < argc ? ' ' : '\n');
    }
    return 0;
}
