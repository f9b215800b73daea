/* Finding an allowed host, and connecting to it. It asks /etc/hosts and DNS
 * itself, since an NSS module could not be confined. */
#include "runner/relay/service.h"

#include <netdb.h>
#include <string.h>

enum {
    ANSWER_BYTES = 8192,
    CONNECT_SECONDS = 10,
};

struct attempt {
    const char *host;
    uint16_t port;
    int socket;
    int cause;     /* of the last failure to connect */
    char *refused; /* an address that DNS gave, and the rules forbid */
};

int outside_prepare(struct service *service, struct error *error)
{
    for (size_t i = 0; i < LOOKUPS_AT_ONCE; i++) {
        pthread_mutex_init(&service->lookups[i].lock, NULL);
        if (res_ninit(&service->lookups[i].state) < 0) {
            return error_system(error, "cannot read /etc/resolv.conf");
        }
    }
    return 0;
}

static int set_send_timeout(int handle, time_t seconds)
{
    return setsockopt(handle, SOL_SOCKET, SO_SNDTIMEO,
                      &(struct timeval){.tv_sec = seconds},
                      sizeof(struct timeval));
}

static void try_address(struct attempt *attempt, const struct in6_addr *to)
{
    const union socket_address address = socket_address_of(to, attempt->port);
    AUTO_CLOSE int handle = socket(address.any.sa_family, SOCK_STREAM, 0);

    if (handle < 0 || set_send_timeout(handle, CONNECT_SECONDS) < 0 ||
        connect(handle, &address.any, sizeof address) < 0 ||
        set_send_timeout(handle, 0) < 0) {
        attempt->cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    } else {
        attempt->socket = TAKE(handle, -1);
    }
}

/* Returns whether the machine knows the host without asking DNS. */
static bool try_known(const struct sandbox *sandbox, struct attempt *attempt)
{
    struct in6_addr address;
    bool known = false;

    array_each(entry, &sandbox->known) {
        if (attempt->socket < 0 && string_equal(entry->name, attempt->host)) {
            try_address(attempt, &entry->address);
            known = true;
        }
    }
    if (!known && host_has_fixed_address(attempt->host, &address)) {
        try_address(attempt, &address);
        known = true;
    }
    return known;
}

static int ask(struct service *service, const char *host, ns_type type,
               unsigned char *answer)
{
    static atomic_uint turn;
    const unsigned slot = turn++ % LOOKUPS_AT_ONCE;

    pthread_mutex_lock(&service->lookups[slot].lock);
    int size = res_nquery(&service->lookups[slot].state, host, ns_c_in, type,
                          answer, ANSWER_BYTES);
    pthread_mutex_unlock(&service->lookups[slot].lock);
    return size < ANSWER_BYTES ? size : ANSWER_BYTES;
}

/* Whoever controls an allowed name could point it at this machine or its
 * network. The address that is judged is the one that is used. */
static void try_dns(struct service *service, struct attempt *attempt,
                    ns_type type)
{
    const size_t width = type == ns_t_a ? NS_INADDRSZ : NS_IN6ADDRSZ;
    unsigned char answer[ANSWER_BYTES];
    const int size = ask(service, attempt->host, type, answer);
    ns_msg message;
    ns_rr record;

    if (size < 0 || ns_initparse(answer, size, &message) < 0) {
        return;
    }
    for (int i = 0;
         attempt->socket < 0 && ns_parserr(&message, ns_s_an, i, &record) == 0;
         i++) {
        struct in6_addr address = {.s6_addr32 = {[2] = htonl(0xffff)}};

        if (ns_rr_type(record) != type || ns_rr_rdlen(record) != width) {
            continue;
        }
        memcpy(address.s6_addr + sizeof address - width, ns_rr_rdata(record),
               width);
        AUTO_FREE char *text = address_format(&address);
        if (address_is_public(&address) ||
            hosts_find(&service->sandbox->plan->hosts, text, attempt->port)) {
            try_address(attempt, &address);
        } else if (!attempt->refused) {
            attempt->refused = TAKE(text, NULL);
        }
    }
}

int outside_connect(struct service *service, const char *host, uint16_t port)
{
    struct attempt attempt = {.host = host, .port = port, .socket = -1};

    if (!try_known(service->sandbox, &attempt)) {
        try_dns(service, &attempt, ns_t_a);
        if (attempt.socket < 0) {
            try_dns(service, &attempt, ns_t_aaaa);
        }
    }
    AUTO_FREE char *refused = attempt.refused;
    if (attempt.socket < 0 && refused) {
        service_tell(NOTICE_REFUSED, refused, port,
                     "DNS gives this address for %s; it is not public, so it "
                     "needs a rule of its own",
                     host);
    } else if (attempt.socket < 0) {
        service_tell(NOTICE_TROUBLE, host, port, "cannot reach %s:%u: %s", host,
                     port,
                     attempt.cause ? strerrordesc_np(attempt.cause)
                                   : "DNS gives no address for it");
    }
    return attempt.socket;
}
