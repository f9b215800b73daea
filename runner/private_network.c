/* The inside of a network namespace: its loopback, and how names resolve. */
#include "lib/access/margin.h"
#include "lib/access/ports.h"
#include "runner/mounts.h"
#include "runner/sandbox.h"

#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    LOOPBACK_INDEX = 1,
    ADDRESS_BITS = 128,
};

static int configure(int family, unsigned long request, void *argument)
{
    AUTO_CLOSE int handle = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    return handle < 0 ? -1 : ioctl(handle, request, argument);
}

static int add_ipv4(const struct in6_addr *address)
{
    struct ifreq request = {0};
    struct sockaddr_in *value = (struct sockaddr_in *)&request.ifr_addr;

    snprintf(request.ifr_name, sizeof request.ifr_name, "lo:%x",
             address->s6_addr32[3]);
    *value = (struct sockaddr_in){.sin_family = AF_INET,
                                  .sin_addr = {address->s6_addr32[3]}};
    TRY(configure(AF_INET, SIOCSIFADDR, &request));
    value->sin_addr.s_addr = UINT32_MAX;
    return configure(AF_INET, SIOCSIFNETMASK, &request);
}

static int add_ipv6(const struct in6_addr *address)
{
    /* As in linux/ipv6.h, which clashes with libc's headers. */
    struct {
        struct in6_addr address;
        uint32_t bits;
        int device;
    } request = {*address, ADDRESS_BITS, LOOPBACK_INDEX};

    return configure(AF_INET6, SIOCSIFADDR, &request) < 0 && errno != EEXIST
               ? -1
               : 0;
}

/* The relay listens on each allowed address itself. */
static int add_addresses(const struct access_set *rules, struct error *error)
{
    struct in6_addr address;

    /* With no IPv4 address but 127.0.0.1, libc may drop a name's IPv4 ones. */
    address_parse(RESOLVER_ADDRESS, &address);
    if (rules->count && add_ipv4(&address) < 0) {
        return error_system(error, "cannot give the sandbox an address");
    }
    array_each(rule, rules) {
        if (address_parse(rule->host, &address) &&
            !address_is_loopback(&address) &&
            (IN6_IS_ADDR_V4MAPPED(&address) ? add_ipv4(&address)
                                            : add_ipv6(&address)) < 0) {
            int result = error_system(error, "cannot relay the address '%s'",
                                      rule->host);

            error_advise(error, "a rule needs the address of one host; for "
                                "this machine, give localhost");
            return result;
        }
    }
    return 0;
}

int private_network_raise_loopback(struct error *error)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};

    return configure(AF_INET, SIOCSIFFLAGS, &loopback) < 0
               ? error_system(error, "cannot bring up the sandbox's loopback")
               : 0;
}

int private_network_raise(const struct sandbox *sandbox, struct error *error)
{
    AUTO_FREE char *range =
        string_format("%u %u", sandbox->ports.first, sandbox->ports.last);
    struct error ignored;

    /* A new network starts with the kernel's default range, but rules are
     * learned with the host's. If this fails, the tool is only refused more. */
    (void)sandbox_write_setting(kernel_ports_setting, range, &ignored);
    TRY(private_network_raise_loopback(error));
    if (!sandbox->plan->limits_hosts) {
        return 0;
    }
    TRY(sandbox_write_setting("/proc/sys/net/ipv4/ip_unprivileged_port_start",
                              "0", error));
    return add_addresses(&sandbox->plan->hosts, error);
}

int private_network_mount(const struct sandbox *sandbox, struct error *error)
{
    AUTO_STRBUF hosts = {0};

    names_write_hosts_file(sandbox->names, &hosts);
    const char *const files[][2] = {
        {HOSTS_FILE, hosts.data},
        {RESOLVER_FILE,
         "nameserver " RESOLVER_ADDRESS "\nsearch .\noptions ndots:0\n"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct stat status;

        if (lstat(files[i][0], &status) == 0) {
            TRY(mounts_cover(files[i][0], S_IFREG | 0444, files[i][1], error));
        }
    }
    return 0;
}
