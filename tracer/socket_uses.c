/* From a socket address to its use. */
#include "lib/access/ports.h"
#include "tracer/uses.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/un.h>

/* Landlock lets a tool reach an abstract socket that it bound itself. */
static void log_abstract(struct use_log *log, enum operand_effect effect,
                         const char *name)
{
    AUTO_ACCESS use = {
        .kind = ACCESS_UNIX, .base = BASE_ABSTRACT, .path = string_copy(name)};

    /* A name that starts with a zero cannot be told from others that do. */
    if (effect == EFFECT_BIND && *name) {
        strset_add(&log->sockets.abstract, name);
    } else if (effect == EFFECT_CONNECT &&
               !strset_has(&log->sockets.abstract, name)) {
        use_log_add(log, &use);
    }
}

static void log_unix(struct use_log *log, const struct operand_value *value)
{
    const char *path = value->bytes + offsetof(struct sockaddr_un, sun_path);
    enum operand_effect effect = value->operand->effect;

    if (!*path) {
        if (value->result >= 0) {
            log_abstract(log, effect, path + 1);
        }
    } else if (effect == EFFECT_BIND && value->result >= 0) {
        use_log_name(log, ACCESS_CREATE, value->base, path);
    } else if (effect == EFFECT_CONNECT && !path_is_nscd_socket(path) &&
               (value->result >= 0 || value->result == -EAGAIN ||
                path_is_engine_socket(path))) {
        use_log_name(log, ACCESS_UNIX, value->base, path);
    }
}

static int compare_ports(const void *a, const void *b)
{
    return ORDER(*(const uint16_t *)a, *(const uint16_t *)b);
}

/* The kernel picked a port if it lies in the kernel's range, and the workload
 * was told of it, as its own or a sender's, before it had named it. */
static void note_reported(struct use_log *log, uint16_t port, uint8_t protocol)
{
    const struct port_range alone = {port, port};
    AUTO_ACCESS bound = access_of_ports(ACCESS_BIND, alone, protocol);
    const struct access_rule reached = access_as(&bound, ACCESS_CONNECT);
    struct socket_notes *notes = &log->sockets;

    if (!notes->kernel.last) {
        notes->kernel = ports_of_kernel();
    }
    if (ports_hold(notes->kernel, port) && !use_log_has(log, &bound) &&
        !use_log_has(log, &reached)) {
        lookup_add(&notes->picked, &port, sizeof port, compare_ports);
    }
}

static void log_port(struct use_log *log, enum operand_effect effect,
                     uint16_t port, uint8_t protocol)
{
    if (effect == EFFECT_REPORT) {
        note_reported(log, port, protocol);
        return;
    }
    AUTO_ACCESS use =
        access_of_ports(effect == EFFECT_BIND ? ACCESS_BIND : ACCESS_CONNECT,
                        lookup_find(&log->sockets.picked, &port, compare_ports)
                            ? log->sockets.kernel
                            : (struct port_range){port, port},
                        protocol);
    use_log_add(log, &use);
}

static void log_peer(struct use_log *log, const struct operand_value *value,
                     uint8_t protocol)
{
    const struct operand *operand = value->operand;
    /* Only connect and bind take the address straight after the socket. */
    const bool sends = operand->kind != OPERAND_ADDRESS || operand->index != 1;
    struct peer peer = {.use = operand->effect == EFFECT_BIND ? PEER_BIND
                               : sends && protocol == IPPROTO_UDP
                                   ? PEER_SEND
                                   : PEER_CONNECT,
                        .protocol = protocol};

    log->workload->peers.recorded = true;
    /* A port that it failed to bind is some other server's. */
    if ((peer.use != PEER_BIND || value->result >= 0) &&
        address_of_socket(value->bytes, value->size, &peer.address,
                          &peer.port)) {
        use_log_peer(
            log, peer,
            lookup_find(&log->sockets.picked, &peer.port, compare_ports));
    }
}

/* Logs a port even if the call failed, since another run may be accepted. */
void use_log_address(struct use_log *log, const struct operand_value *value)
{
    enum operand_effect effect = value->operand->effect;
    struct sockaddr_in address = {0};

    if (value->result == -EBADF || value->result == -EFAULT ||
        (effect == EFFECT_REPORT && (value->result < 0 || !value->base))) {
        return;
    }
    memcpy(&address, value->bytes,
           value->size < sizeof address ? value->size : sizeof address);
    if (address.sin_family == AF_UNIX &&
        value->size > offsetof(struct sockaddr_un, sun_path) + 1) {
        log_unix(log, value);
    }
    if (address.sin_family != AF_INET && address.sin_family != AF_INET6) {
        return;
    }
    if (!value->base) {
        use_log_unreadable(log);
        return;
    }
    const char *protocol = string_basename(value->base);
    bool udp = string_starts(protocol, "UDP");
    if (!udp && !strstr(protocol, "TCP")) {
        return;
    }
    log_port(log, effect, ntohs(address.sin_port),
             udp ? IPPROTO_UDP : IPPROTO_TCP);
    if (effect != EFFECT_REPORT) {
        log_peer(log, value, udp ? IPPROTO_UDP : IPPROTO_TCP);
    }
}
