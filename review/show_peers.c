#include "review/show_peers.h"

static void add_peer(const struct workload *workload, const struct peer *peer,
                     json_object *rows)
{
    static const char *const roles[PEER_ROLE_COUNT] = {
        [PEER_OTHER] = "",
        [PEER_OWN] = "its own server",
        [PEER_RESOLVER] = "the DNS server",
    };
    struct peer bare = *peer;
    AUTO_STRV names = {0};

    bare.dns_names.count = 0;
    strv_merge(&names, &peer->dns_names);
    strv_merge(&names, &peer->file_names);
    AUTO_FREE char *use = peer_format(&bare);
    json_object *row = page_add_row(rows, "use", use, "role", roles[peer->role],
                                    "workload", workload->label);
    json_set(row, "names", json_new_strv(&names));
}

void show_peers(const struct trace *trace, struct page *page)
{
    static const struct column columns[] = {
        {"use", "Use", COLUMN_PLAIN},
        {"names", "Names", COLUMN_PLAIN},
        {"role", "Role", COLUMN_PLAIN},
        {"workload", "Workload", COLUMN_PLAIN},
        {0},
    };
    static const struct table table = {"addresses", "Addresses", NULL, columns};
    json_object *rows = NULL;

    array_each(workload, &trace->workloads) {
        array_each(peer, &workload->peers.list) {
            rows = rows ?: page_add_table(page, &table);
            add_peer(workload, peer, rows);
        }
    }
}
