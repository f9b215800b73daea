#include "lib/access/names.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>

enum {
    FIRST_ADDRESS = 127 << 24 | 77 << 16 | 1
};

static struct in6_addr address_at(unsigned position)
{
    return (struct in6_addr){
        .s6_addr32 = {0, 0, htonl(0xffff), htonl(FIRST_ADDRESS + position)}};
}

struct names *names_create(const struct access_set *rules,
                           const host_entries *known)
{
    struct names *names = mmap(NULL, sizeof *names, PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct in6_addr unused;

    if (names == MAP_FAILED) {
        return NULL;
    }
    array_each(rule, rules) {
        if (!host_is_wildcard(rule->host)) {
            names_place(names, rule->host, &unused);
        }
    }
    /* A tool that was traced with these may lack the calls to ask DNS. A block
     * list must not fill the table. */
    array_each(entry, known) {
        if (names->count < 2 * HOST_RULE_LIMIT &&
            hosts_find(rules, entry->name, 0)) {
            names_place(names, entry->name, &unused);
        }
    }
    return names;
}

void names_destroy(struct names *names)
{
    if (names) {
        munmap(names, sizeof *names);
    }
}

bool names_place(struct names *names, const char *host,
                 struct in6_addr *ret_inside)
{
    unsigned position = 0;

    if (host_has_fixed_address(host, ret_inside)) {
        return true;
    }
    while (position < names->count &&
           !string_equal(names->list[position], host)) {
        position++;
    }
    if (position == NAME_LIMIT) {
        return false;
    }
    if (position == names->count) {
        snprintf(names->list[position], sizeof *names->list, "%s", host);
        names->count++;
    }
    *ret_inside = address_at(position);
    return true;
}

char *names_find(const struct names *names, const struct in6_addr *inside)
{
    const uint32_t position = ntohl(inside->s6_addr32[3]) - FIRST_ADDRESS;

    if (!IN6_IS_ADDR_V4MAPPED(inside) || position >= NAME_LIMIT ||
        position >= names->count) {
        return NULL;
    }
    return string_format("%.*s", HOST_NAME_LIMIT, names->list[position]);
}

void names_write_hosts_file(const struct names *names, struct strbuf *out)
{
    struct utsname system = {0};

    uname(&system);
    AUTO_FREE char *own = host_normalise(system.nodename);
    strbuf_add(out, "127.0.0.1 localhost\n::1 localhost ip6-localhost\n");
    for (unsigned i = 0; i < names->count; i++) {
        const struct in6_addr inside = address_at(i);
        AUTO_FREE char *address = address_format(&inside);

        strbuf_add(out, "%s %s\n", address, names->list[i]);
        if (string_equal(own, names->list[i])) {
            free(TAKE(own, NULL));
        }
    }
    /* Some runtimes will not start unless the machine's name resolves. */
    if (own) {
        strbuf_add(out, "127.0.0.1 %s\n", own);
    }
}
