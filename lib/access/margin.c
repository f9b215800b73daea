#include "lib/access/margin.h"

#include "lib/access/notation.h"
#include "lib/util/strv.h"

#include <netinet/in.h>
#include <string.h>

static bool has_read(const struct access_set *uses, const char *path)
{
    AUTO_ACCESS use = access_of_path(ACCESS_READ, path);

    return access_set_has(uses, &use);
}

static bool asks_dns(const struct access_set *uses)
{
    AUTO_ACCESS use = access_of_ports(
        ACCESS_CONNECT, (struct port_range){DNS_PORT, DNS_PORT}, IPPROTO_UDP);

    return access_set_has(uses, &use);
}

bool access_looks_up_hosts(const struct access_set *uses)
{
    return asks_dns(uses) || has_read(uses, "/etc/host.conf") ||
           (has_read(uses, "/etc/hosts") &&
            has_read(uses, "/etc/nsswitch.conf"));
}

static bool looks_up_users(const struct access_set *uses)
{
    return has_read(uses, "/etc/nsswitch.conf") &&
           (has_read(uses, "/etc/passwd") || has_read(uses, "/etc/group") ||
            has_read(uses, "/var/lib/sss/mc/passwd"));
}

static const char resolver_files[] =
    "read:/etc/gai.conf read:/etc/host.conf read:/etc/hosts "
    "read:/etc/nsswitch.conf read:" RESOLVER_FILE;

/* Not all of /etc, where root could read the machine's keys. */
static const char system_files[] =
    "exec:/usr read:/usr exec:/bin exec:/sbin exec:/lib read:/lib exec:/lib64 "
    "read:/etc/ld.so.cache read:/etc/locale.alias read:/etc/localtime "
    "read:/etc/passwd read:/etc/group read:/etc/ssl/certs "
    "read:/etc/ssl/openssl.cnf read:/etc/pki/ca-trust read:/dev/null "
    "write:/dev/null read:/dev/zero read:/dev/random read:/dev/urandom "
    "read:/proc/sys/vm/overcommit_memory read:/sys/devices/system/cpu";

/* None is a unix: rule. That would reach a daemon, and keep the profile from
 * starting before Linux 7.1. /etc/userdb is left out for its password hashes.
 */
static const struct margin {
    bool (*applies)(const struct access_set *uses); /* NULL for always */
    const char *why;
    const char *rules;
} margins[] = {
    {NULL, "another locale or time zone",
     "read:/usr/share/locale read:/usr/share/zoneinfo"},
    {NULL, "scripts that discard output", "read:/dev/null write:/dev/null"},
    {NULL, "malloc returning a thread's memory",
     "read:/proc/sys/vm/overcommit_memory"},
    {access_looks_up_hosts, "looking up a name", resolver_files},
    {asks_dns, "a daemon replacing resolv.conf",
     "read:/run/resolvconf read:/run/systemd/resolve"},
    {asks_dns, "a DNS answer too long for UDP", "connect:53"},
    {looks_up_users, "looking up a user",
     "read:/etc/group read:/etc/passwd list:/run/systemd/userdb "
     "read:/var/lib/extrausers/group "
     "read:/var/lib/extrausers/passwd read:/var/lib/sss/mc"},
};

static void add_rules(const char *list, struct access_set *rules)
{
    AUTO_FREE char *words = string_copy(list);
    struct error ignored;

    for (char *rest = words; rest;) {
        (void)access_parse(strsep(&rest, " "), rules, &ignored);
    }
}

void access_add_margin(const struct access_set *uses, struct access_set *rules)
{
    for (size_t i = 0; i < COUNT_OF(margins); i++) {
        if (!margins[i].applies || margins[i].applies(uses)) {
            add_rules(margins[i].rules, rules);
        }
    }
}

void access_add_system(struct access_set *rules)
{
    add_rules(system_files, rules);
    access_add_resolver(rules);
}

void access_add_resolver(struct access_set *rules)
{
    add_rules(resolver_files, rules);
}

const char *access_margin_reason(const struct access_rule *rule)
{
    for (size_t i = 0; i < COUNT_OF(margins); i++) {
        AUTO_ACCESS_SET rules = {0};

        add_rules(margins[i].rules, &rules);
        access_set_sort(&rules);
        if (access_set_has(&rules, rule)) {
            return margins[i].why;
        }
    }
    return NULL;
}
