#include "review/access_rules.h"

#include "lib/access/breadth.h"
#include "lib/access/hosts.h"
#include "lib/access/notation.h"

#include <fnmatch.h>

enum {
    WIDE_RANGE = 1000
};

void access_rules_show(const struct subject *subject, struct page *page)
{
    static const struct column columns[] = {
        {"kind", "Use", COLUMN_PLAIN},
        {"target", "Of", COLUMN_PLAIN},
        {0},
    };
    static const struct table table = {
        "access", "Files, ports and Unix sockets", NULL, columns};
    json_object *rows = page_add_table(page, &table);
    AUTO_ACCESS_SET rules = {0};

    access_set_append(&rules, &subject->plans[ENFORCER_SNUG].access);
    access_set_append(&rules, &subject->plans[ENFORCER_SNUG].hosts);
    array_each(workload, &subject->trace.workloads) {
        array_each(use, &workload->uses) {
            *array_push(&rules) = access_abbreviate(use, &workload->dirs);
        }
    }
    access_set_sort(&rules);
    array_each(rule, &rules) {
        AUTO_FREE char *target = access_format_target(rule);

        if (access_is_use(rule)) {
            page_add_row(rows, "kind", access_kind_names[rule->kind], "target",
                         target);
        }
    }
    if (subject->profile.access.enforced ||
        subject->profile.access.limits_hosts) {
        page_note(page, "Only snug run applies the rules on files, ports and "
                        "Unix sockets.");
    }
}

void access_rules_list_excess(const struct plan *more, const struct plan *less,
                              strv *excess)
{
    if (less->limits_access && !more->limits_access) {
        strv_add(excess, "every file, port and Unix socket");
    }
    array_each(rule, &more->access) {
        /* exec: lets a file be read, but unlike read: it lists no directory. */
        const struct access_rule need = access_as(
            rule, rule->kind == ACCESS_READ ? ACCESS_LIST : rule->kind);

        /* sandbox_rules.c speaks of ports beside a limit on hosts. */
        if (less->limits_access && !(rule->protocol && less->limits_hosts) &&
            !(access_set_covers(&less->access, rule) &&
              access_set_covers(&less->access, &need))) {
            *array_push(excess) = access_format(rule);
        }
    }
}

static bool covers_engine_socket(const struct access_rule *rule)
{
    static const char *const sockets[] = {
        "/run/docker.sock", "/var/run/docker.sock",
        "/run/containerd/containerd.sock", "/run/podman/podman.sock"};
    const struct access_set alone = {(struct access_rule *)rule, 1};
    bool found = access_is_engine_socket(rule);

    for (size_t i = 0; i < COUNT_OF(sockets); i++) {
        AUTO_ACCESS socket = access_of_path(ACCESS_UNIX, sockets[i]);

        found |= access_set_covers(&alone, &socket);
    }
    return found;
}

static bool covers_home(const struct access_rule *rule)
{
    static const char *const homes[] = {"/",     "/home", "/home/*",
                                        "/root", "$HOME", NULL};

    return rule->kind != ACCESS_LIST && access_find_glob(rule, homes, 0);
}

/* What is written to these is run or obeyed outside the profile. */
static bool changes_others(const struct access_rule *rule)
{
    static const char *const trusted[] = {"/bin",
                                          "/boot",
                                          "/etc",
                                          "/lib",
                                          "/lib64",
                                          "/proc",
                                          "/sbin",
                                          "/sys",
                                          "/usr",
                                          "/var/spool/cron",
                                          "$HOME/.ssh",
                                          "$HOME/.bashrc",
                                          "$HOME/.profile",
                                          "$HOME/.bash_profile",
                                          "$HOME/.zshrc",
                                          "$HOME/.gitconfig",
                                          "$HOME/.local/bin",
                                          "$HOME/bin",
                                          NULL};

    return rule->kind == ACCESS_WRITE &&
           access_find_glob(rule, trusted, FNM_LEADING_DIR);
}

/* Everyone may read /usr anyway. */
static bool is_wide_directory(const struct access_rule *rule)
{
    return (rule->kind != ACCESS_LIST && access_is_wide(rule) &&
            !access_matches(rule, "/usr")) ||
           (rule->kind == ACCESS_WRITE && access_matches(rule, "/dev/pts"));
}

static bool is_abstract(const struct access_rule *rule)
{
    return rule->base == BASE_ABSTRACT;
}

static bool is_wide_range(const struct access_rule *rule)
{
    return rule->ports.last - rule->ports.first >= WIDE_RANGE;
}

static bool is_wildcard(const struct access_rule *rule)
{
    return rule->host && host_is_wildcard(rule->host);
}

static bool is_inner_host(const struct access_rule *rule)
{
    struct in6_addr address;

    return rule->host && host_has_fixed_address(rule->host, &address) &&
           !address_is_public(&address);
}

static bool is_writable_program(const struct access_set *rules,
                                const struct access_rule *rule)
{
    const struct access_rule writing = access_as(rule, ACCESS_WRITE);

    return rule->kind == ACCESS_EXEC &&
           (access_set_covers(rules, &writing) ||
            access_set_find_within(rules, &writing));
}

/* The gravest that holds. */
static const char *fact_of(const struct access_set *rules,
                           const struct access_rule *rule)
{
    static const struct {
        const char *name;
        bool (*holds)(const struct access_rule *rule);
    } facts[] = {
        {"engine-socket", covers_engine_socket},
        {"abstract-socket", is_abstract},
        {"whole-home", covers_home},
        {"system-write", changes_others},
        {"wide-directory", is_wide_directory},
        {"port-range", is_wide_range},
        {"wildcard-host", is_wildcard},
        {"inner-host", is_inner_host},
    };

    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (facts[i].holds(rule)) {
            return facts[i].name;
        }
    }
    return is_writable_program(rules, rule) ? "writable-program" : NULL;
}

static void add_fact(const struct plan *plan, const struct access_rule *rule,
                     access_fact_list *facts)
{
    char *start = plan->settings.directory;
    const struct base_dirs dirs = {.paths[BASE_PWD] =
                                       start && *start == '/' ? start : NULL};
    AUTO_ACCESS placed = access_expand(rule, &dirs);
    const char *name =
        fact_of(&plan->access, &placed) ?: fact_of(&plan->access, rule);

    /* There the terminals are the sandbox's own. */
    if (name &&
        !(plan->settings.private_dirs && access_matches(rule, "/dev/pts"))) {
        *array_push(facts) = (struct access_fact){name, rule};
    }
}

void access_rules_gather_facts(const struct plan *plan, access_fact_list *facts)
{
    if (plan->limits_access) {
        array_push(facts)->name = "access-rules";
    }
    if (plan->limits_hosts) {
        array_push(facts)->name = "host-rules";
    }
    if (plan->settings.private_dirs) {
        array_push(facts)->name = "private-dirs";
    }
    array_each(rule, &plan->access) {
        add_fact(plan, rule, facts);
    }
    array_each(rule, &plan->hosts) {
        add_fact(plan, rule, facts);
    }
}
