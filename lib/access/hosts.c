#include "lib/access/hosts.h"

#include "lib/util/strbuf.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

enum {
    LABEL_LIMIT = 63,
    MAPPED_BYTES = 12,
};

static struct in6_addr map(const void *four_bytes)
{
    struct in6_addr address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};

    memcpy(address.s6_addr + MAPPED_BYTES, four_bytes, sizeof(struct in_addr));
    return address;
}

bool address_parse(const char *text, struct in6_addr *ret_address)
{
    struct in_addr old;

    if (inet_pton(AF_INET, text, &old) == 1) {
        *ret_address = map(&old);
        return true;
    }
    return inet_pton(AF_INET6, text, ret_address) == 1;
}

char *address_format(const struct in6_addr *address)
{
    const bool mapped = IN6_IS_ADDR_V4MAPPED(address);
    char text[INET6_ADDRSTRLEN] = "";

    inet_ntop(mapped ? AF_INET : AF_INET6,
              address->s6_addr + (mapped ? MAPPED_BYTES : 0), text,
              sizeof text);
    return string_copy(text);
}

bool address_of_socket(const void *socket_address, size_t size,
                       struct in6_addr *ret_address, uint16_t *ret_port)
{
    union {
        struct sockaddr_in old;
        struct sockaddr_in6 new;
    } copy = {.new = {0}};

    memcpy(&copy, socket_address, size < sizeof copy ? size : sizeof copy);
    if (copy.old.sin_family != AF_INET && copy.old.sin_family != AF_INET6) {
        return false;
    }
    *ret_address = copy.old.sin_family == AF_INET ? map(&copy.old.sin_addr)
                                                  : copy.new.sin6_addr;
    *ret_port = ntohs(copy.old.sin_port);
    return true;
}

static bool is_in(const struct in6_addr *address, const char *network,
                  unsigned bits)
{
    struct in6_addr start = {0};

    address_parse(network, &start);
    bits += strchr(network, ':') ? 0 : MAPPED_BYTES * 8;
    for (unsigned bit = 0; bit < bits; bit++) {
        if ((address->s6_addr[bit / 8] ^ start.s6_addr[bit / 8]) &
            (0x80 >> bit % 8)) {
            return false;
        }
    }
    return true;
}

bool address_is_loopback(const struct in6_addr *address)
{
    return IN6_IS_ADDR_LOOPBACK(address) || is_in(address, "127.0.0.0", 8);
}

bool address_is_public(const struct in6_addr *address)
{
    static const struct {
        const char *start;
        unsigned bits;
    } inner[] = {
        {"0.0.0.0", 8},    {"10.0.0.0", 8},     {"100.64.0.0", 10},
        {"127.0.0.0", 8},  {"169.254.0.0", 16}, {"172.16.0.0", 12},
        {"192.0.0.0", 24}, {"192.168.0.0", 16}, {"224.0.0.0", 3},
    };
    /* A NAT64 gateway passes such an address on to the IPv4 one in it. */
    const struct in6_addr meant = is_in(address, "64:ff9b::", 96)
                                      ? map(address->s6_addr + MAPPED_BYTES)
                                      : *address;

    for (size_t i = 0; i < COUNT_OF(inner); i++) {
        if (is_in(&meant, inner[i].start, inner[i].bits)) {
            return false;
        }
    }
    return IN6_IS_ADDR_V4MAPPED(&meant) || is_in(&meant, "2000::", 3);
}

/* A last label of digits alone would make it a mistyped address. */
static bool is_name(const char *name)
{
    for (const char *label = name;;) {
        size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");

        if (!length || length > LABEL_LIMIT) {
            return false;
        }
        if (label[length] != '.') {
            return !label[length] && strlen(name) <= HOST_NAME_LIMIT &&
                   strspn(label, "0123456789") < length;
        }
        label += length + 1;
    }
}

char *host_normalise(const char *text)
{
    AUTO_FREE char *name = string_copy(text);
    size_t length = strlen(name);
    struct in6_addr address;

    if (address_parse(text, &address)) {
        return address_format(&address);
    }
    for (size_t i = 0; i < length; i++) {
        name[i] = (char)tolower((unsigned char)name[i]);
    }
    if (length && name[length - 1] == '.') {
        name[length - 1] = '\0';
    }
    return is_name(name + (host_is_wildcard(name) ? 2 : 0)) ? TAKE(name, NULL)
                                                            : NULL;
}

bool host_is_address(const char *host)
{
    struct in6_addr address;

    return address_parse(host, &address);
}

bool host_has_fixed_address(const char *host, struct in6_addr *ret_address)
{
    return address_parse(string_equal(host, "localhost") ? "127.0.0.1" : host,
                         ret_address);
}

bool host_is_wildcard(const char *host)
{
    return string_starts(host, "*.");
}

bool host_covers(const char *wide, const char *narrow)
{
    const size_t tail = strlen(wide) - 1;
    const size_t length = strlen(narrow);

    return host_is_wildcard(wide)
               ? length > tail && string_equal(narrow + length - tail, wide + 1)
               : string_equal(wide, narrow);
}

struct access_rule access_of_host(const char *host, uint16_t port)
{
    struct access_rule rule = access_of_ports(
        ACCESS_CONNECT, (struct port_range){port, port}, IPPROTO_TCP);

    rule.host = string_copy(host);
    return rule;
}

int hosts_parse(const char *target, struct access_set *set, struct error *error)
{
    const char *colon = strrchr(target, ':');
    const bool bracketed = *target == '[' && colon[-1] == ']';
    AUTO_FREE char *given = string_format(
        "%.*s", (int)(colon - target) - 2 * bracketed, target + bracketed);
    AUTO_FREE char *host = host_normalise(given);
    char *end = NULL;
    unsigned long port = strtoul(colon + 1, &end, 10);

    if (!host || bracketed != (strchr(given, ':') != NULL)) {
        error_describe(error, 0, "'%s' is not a name, *.domain or address",
                       given);
        error_advise(error, "give one such as api.example.com:443, "
                            "*.example.com:443, 192.0.2.1:443 or [::1]:8080");
        return -EINVAL;
    }
    if (!isdigit((unsigned char)colon[1]) || !port || port > UINT16_MAX ||
        (*end && !string_equal(end, "/tcp"))) {
        error_describe(error, 0, "'%s' is not one TCP port", colon + 1);
        error_advise(error, "give a host one rule for each of its ports; no "
                            "rule lets UDP reach a host");
        return -EINVAL;
    }
    *array_push(set) = access_of_host(host, (uint16_t)port);
    return 0;
}

const struct access_rule *hosts_find(const struct access_set *rules,
                                     const char *host, uint16_t port)
{
    array_each(rule, rules) {
        if (rule->host && host_covers(rule->host, host) &&
            (!port || rule->ports.first == port)) {
            return rule;
        }
    }
    return NULL;
}

void hosts_take(struct access_set *mixed, struct access_set *hosts)
{
    AUTO_ACCESS_SET all = TAKE(*mixed, (struct access_set){0});

    array_each(rule, &all) {
        access_set_push(rule->host ? hosts : mixed, rule);
    }
    access_set_sort(mixed);
    access_set_sort(hosts);
}
