#include "lib/access/ports.h"

#include "lib/util/file.h"

const char kernel_ports_setting[] = "/proc/sys/net/ipv4/ip_local_port_range";

struct port_range ports_of_kernel(void)
{
    static const struct port_range usual = {32768, 60999};
    AUTO_STRBUF setting = {0};
    struct error ignored;
    char *rest = NULL;

    if (file_read(kernel_ports_setting, &setting, &ignored) < 0) {
        return usual;
    }
    uint16_t first = (uint16_t)strtoul(strbuf_string(&setting), &rest, 10);
    uint16_t last = (uint16_t)strtoul(rest, NULL, 10);
    return first && first <= last ? (struct port_range){first, last} : usual;
}

bool ports_hold(struct port_range range, uint16_t port)
{
    return range.first <= port && port <= range.last;
}

static bool are_alike(const struct access_rule *a, const struct access_rule *b)
{
    return a->protocol && a->protocol == b->protocol && a->kind == b->kind &&
           !a->host && !b->host;
}

bool ports_overlap(const struct access_rule *a, const struct access_rule *b)
{
    return are_alike(a, b) && a->ports.first <= b->ports.last &&
           b->ports.first <= a->ports.last;
}

bool ports_covered(const struct access_set *set, const struct access_rule *need)
{
    uint16_t next = need->ports.first;

    array_each(rule, set) {
        if (are_alike(rule, need) && ports_hold(rule->ports, next)) {
            if (rule->ports.last >= need->ports.last) {
                return true;
            }
            next = rule->ports.last + 1;
        }
    }
    return false;
}

void ports_join(struct access_set *set, const struct access_rule *rule)
{
    size_t end = set->count;

    while (end && !are_alike(&set->items[end - 1], rule)) {
        end--;
    }
    if (!end || !ports_overlap(&set->items[end - 1], rule)) {
        access_set_push(set, rule);
    } else if (rule->ports.last > set->items[end - 1].ports.last) {
        set->items[end - 1].ports.last = rule->ports.last;
    }
}

void ports_drop(struct access_set *set)
{
    AUTO_ACCESS_SET all = TAKE(*set, (struct access_set){0});

    array_each(rule, &all) {
        if (!rule->protocol) {
            access_set_push(set, rule);
        }
    }
}

void ports_cut(struct access_set *set, const struct access_rule *hole)
{
    AUTO_ACCESS_SET all = TAKE(*set, (struct access_set){0});

    array_each(rule, &all) {
        const struct port_range below = {rule->ports.first,
                                         hole->ports.first - 1};
        const struct port_range above = {hole->ports.last + 1,
                                         rule->ports.last};

        if (!ports_overlap(rule, hole)) {
            access_set_push(set, rule);
            continue;
        }
        if (rule->ports.first < hole->ports.first) {
            *array_push(set) =
                access_of_ports(rule->kind, below, rule->protocol);
        }
        if (rule->ports.last > hole->ports.last) {
            *array_push(set) =
                access_of_ports(rule->kind, above, rule->protocol);
        }
    }
    access_set_sort(set);
}
