#include "gen/hosts_fit.h"

#include "gen/denials.h"
#include "lib/access/notation.h"
#include "lib/trace/host_needs.h"

enum {
    RULES_SHOWN = 8
};

static int check_addresses(const struct gen_request *request,
                           const struct workload *workload, struct error *error)
{
    if (workload->peers.partial) {
        error_describe(error, 0,
                       "workload '%s' used more addresses or names than a "
                       "trace can hold",
                       workload->label);
        error_advise(error, "give --no-access, and name the hosts with --allow "
                            "'connect:*.DOMAIN:PORT'");
        return -E2BIG;
    }
    if (workload_has_addresses(workload)) {
        return 0;
    }
    if (!request->learns_hosts && !workload->access) {
        request->warn("workload '%s' gives no addresses, so it adds no host",
                      workload->label);
        return 0;
    }
    error_describe(error, 0, "workload '%s' has no record of its addresses",
                   workload->label);
    error_advise(error, "trace it again with --access");
    return -ENODATA;
}

static void explain(const struct host_needs *needs,
                    const struct access_set *hosts, notify_fn *warn)
{
    const struct {
        const struct strset *rules;
        const char *before;
        const char *after;
    } notes[] = {
        {&needs->unnamed, "no name was seen for ",
         "; if the tool looks one up, as through nscd, systemd-resolved or "
         "DNS over HTTPS, give --allow connect:NAME:PORT"},
        {&needs->guessed, "/etc/hosts gave the name in ",
         "; if the tool uses the bare address, allow that instead"},
        {&needs->internal, "DNS gave a private address, so the profile allows ",
         " too; make sure that the tool is meant to reach it"},
    };
    AUTO_STRSET written = {0};

    array_each(rule, hosts) {
        AUTO_FREE char *text = access_format(rule);

        strset_add(&written, text);
    }
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        AUTO_STRV kept = {0};

        array_each(text, &notes[i].rules->list) {
            if (strset_has(&written, *text)) {
                strv_push(&kept, *text);
            }
        }
        strv_notify(warn, notes[i].before, &kept, RULES_SHOWN, notes[i].after);
    }
}

static void add_learned(const struct gen_request *request, bool learns,
                        struct profile_access *access)
{
    AUTO_HOST_NEEDS needs = {0};
    AUTO_STRV denied = {0};
    AUTO_STRV unasked = {0};

    array_each(workload, &request->trace.workloads) {
        host_needs_find(workload, &access->hosts, &needs);
    }
    array_each(rule, &needs.rules) {
        if (denials_find_host(&access->denied, rule)) {
            *array_push(&denied) = access_format(rule);
        } else if (learns) {
            access_set_push(&access->hosts, rule);
        } else {
            *array_push(&unasked) = access_format(rule);
        }
    }
    strv_notify(request->warn, "a workload needs ", &denied, RULES_SHOWN,
                ", which is denied");
    strv_notify(request->warn, "a workload also needs ", &unasked, RULES_SHOWN,
                "; give --allow or --hosts if you mean it");
    explain(&needs, &access->hosts, request->warn);
    strv_notify(request->warn, "no UDP leaves under host rules, so ",
                &needs.datagrams.list, RULES_SHOWN, " will fail");
    host_needs_warn_of_servers(&needs, request->warn);
}

static int add_given(const struct access_set *given,
                     struct profile_access *access, struct error *error)
{
    array_each(rule, given) {
        if (!rule->host || denials_find_host(&access->denied, rule)) {
            continue;
        }
        array_each(denial, &access->denied) {
            if (denial->host && hosts_find(&(struct access_set){rule, 1},
                                           denial->host, denial->ports.first)) {
                return denials_fail_within(denial, rule, error);
            }
        }
        access_set_push(&access->hosts, rule);
    }
    return 0;
}

/* A port rule cannot hold beside host rules, nor a host's denial without. */
static int check_options(const struct gen_request *request, bool limits_hosts,
                         struct error *error)
{
    array_each(rule, limits_hosts ? &request->access_allowed
                                  : &request->access_denied) {
        AUTO_FREE char *text = access_format(rule);

        if (limits_hosts && rule->protocol && !rule->host) {
            error_describe(error, 0,
                           "the profile limits hosts, so --allow %s cannot "
                           "lead out",
                           text);
            error_advise(error, "name each host with connect:HOST:PORT");
            return -EINVAL;
        }
        if (!limits_hosts && rule->host) {
            error_describe(error, 0,
                           "no input limits hosts, so --deny %s cannot hold",
                           text);
            error_advise(error, "give --hosts, or allow the other hosts");
            return -EINVAL;
        }
    }
    return 0;
}

int hosts_fit(const struct gen_request *request, struct profile_access *access,
              struct error *error)
{
    bool learns = request->learns_hosts;

    array_each(input, &request->profiles) {
        learns |= input->access.limits_hosts;
        TRY(add_given(&input->access.hosts, access, error));
    }
    access->limits_hosts = learns;
    array_each(rule, &request->access_allowed) {
        access->limits_hosts |= rule->host != NULL;
    }
    TRY(check_options(request, access->limits_hosts, error));
    if (!access->limits_hosts) {
        return 0;
    }
    TRY(add_given(&request->access_allowed, access, error));
    array_each(workload, &request->trace.workloads) {
        TRY(learns ? check_addresses(request, workload, error) : 0);
    }
    add_learned(request, learns, access);
    access_set_sort(&access->hosts);
    if (access->hosts.count > HOST_RULE_LIMIT) {
        error_describe(error, 0, "the inputs need more than %d host rules",
                       HOST_RULE_LIMIT);
        error_advise(error, "allow most of them with 'connect:*.DOMAIN:PORT'");
        return -E2BIG;
    }
    return 0;
}
