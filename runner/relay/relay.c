#include "runner/relay/relay.h"

#include "lib/util/clock.h"
#include "runner/relay/service.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TROUBLES_SAID = 32,
    DRAIN_MS = 5000,
};

/* The relay handles what the tool and the network send, so it is not trusted.
 */
static bool receive(const struct relay *relay, struct notice *ret_notice)
{
    ssize_t size = 0;

    do {
        size = recv(relay->channel, ret_notice, sizeof *ret_notice, 0);
    } while (size < 0 && errno == EINTR);
    ret_notice->host[sizeof ret_notice->host - 1] = '\0';
    ret_notice->text[sizeof ret_notice->text - 1] = '\0';
    return size == sizeof *ret_notice;
}

int relay_start(struct relay *relay, const struct sandbox *sandbox, pid_t init,
                struct error *error)
{
    struct notice notice = {0};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        return error_system(error, "cannot make a socket pair");
    }
    AUTO_CLOSE int own = ends[0];
    pid_t pid = fork();
    if (pid == 0) {
        /* A dying message on standard error must not reach a host. */
        for (int stream = CHANNEL; stream <= STDERR_FILENO; stream++) {
            dup2(ends[1], stream);
        }
        closefrom(STDERR_FILENO + 1);
        service_run(sandbox, init);
    }
    int forked = pid < 0 ? error_system(error, "cannot start the relay") : 0;
    close(ends[1]);
    TRY(forked);
    relay->pid = pid;
    relay->channel = TAKE(own, -1);
    if (!receive(relay, &notice) || notice.kind != NOTICE_READY) {
        return error_set(error, EIO, "cannot start the relay: %s",
                         *notice.text ? notice.text : "it died");
    }
    return 0;
}

static bool take_notice(struct relay *relay)
{
    struct notice notice;

    if (!receive(relay, &notice)) {
        return false;
    }
    if (notice.kind == NOTICE_REFUSED) {
        event_log_host(relay->log, NULL, NULL, notice.host, notice.port,
                       notice.text);
    } else if (relay->said.list.count < TROUBLES_SAID &&
               strset_add(&relay->said, notice.text)) {
        relay->notify("%s", notice.text);
    }
    return true;
}

bool relay_read(void *context)
{
    struct relay *relay = context;
    const bool alive = take_notice(relay);

    if (!alive) {
        relay->notify("the relay has died, so no host is in reach");
    }
    return alive;
}

void relay_drain(struct relay *relay)
{
    const int64_t deadline = clock_now_ms() + DRAIN_MS;
    struct pollfd input = {.fd = relay->channel, .events = POLLIN};
    bool alive = relay->pid && shutdown(relay->channel, SHUT_WR) == 0;

    for (int64_t left; alive && (left = deadline - clock_now_ms()) > 0;) {
        alive = poll(&input, 1, (int)left) <= 0 || take_notice(relay);
    }
    if (alive) {
        relay->notify("a host did not take all that the command sent last");
    }
}

void relay_stop(struct relay *relay)
{
    struct pollfd input = {.fd = relay->channel, .events = POLLIN};

    if (!relay->pid) {
        return;
    }
    /* As process 1, snug may have reaped it already. */
    if (waitpid(relay->pid, NULL, WNOHANG) == 0) {
        kill(relay->pid, SIGKILL);
        waitpid(relay->pid, NULL, 0);
    }
    while (poll(&input, 1, 0) > 0 && take_notice(relay)) {
    }
    close(relay->channel);
    strset_done(&relay->said);
}
