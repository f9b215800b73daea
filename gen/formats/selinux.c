/* The file and network rules as a CIL module for the reference policy. */
#include "gen/formats/capabilities.h"
#include "gen/formats/selinux_excess.h"
#include "lib/access/margin.h"
#include "lib/access/notation.h"
#include "lib/access/resolve.h"
#include "lib/util/embed.h"
#include "lib/util/file.h"

#include <fnmatch.h>
#include <limits.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

EMBED(selinux_domain, "gen/formats/selinux_domain.in");

#define SOCKET "create getattr getopt ioctl read setopt shutdown write"
#define IPC \
    "associate create destroy getattr read setattr unix_read unix_write write"

/* What the domain may do to itself, if the profile allows one of the calls. */
static const struct {
    const char *calls;
    const char *permissions;
} own_rights[] = {
    {"socket(AF_UNIX) socketpair(AF_UNIX)",
     "unix_stream_socket (" SOCKET " accept bind connect connectto listen)"},
    {"socket(AF_UNIX) socketpair(AF_UNIX)",
     "unix_dgram_socket (" SOCKET " bind connect sendto)"},
    {"socket(AF_NETLINK, *, NETLINK_ROUTE)",
     "netlink_route_socket (" SOCKET " bind nlmsg_read)"},
    {"socket(AF_INET, SOCK_STREAM) socket(AF_INET6, SOCK_STREAM)",
     "tcp_socket (" SOCKET ")"},
    {"mmap(PROT_WRITE|PROT_EXEC) mprotect(+PROT_EXEC) "
     "pkey_mprotect(+PROT_EXEC)",
     "process (execmem)"},
    {"shmget", "shm (" IPC " lock)"},
    {"semget", "sem (" IPC ")"},
};

/* What a rule on a port or socket needs besides the type of that. */
static const struct {
    enum access_kind kind;
    uint8_t protocol;
    const char *target;
    const char *permissions;
} socket_rights[] = {
    {ACCESS_CONNECT, IPPROTO_TCP, "self", "tcp_socket (connect)"},
    {ACCESS_BIND, IPPROTO_TCP, "self", "tcp_socket (accept bind listen)"},
    {ACCESS_BIND, IPPROTO_TCP, "node_type", "tcp_socket (node_bind)"},
    {ACCESS_CONNECT, IPPROTO_UDP, "self", "udp_socket (" SOCKET " connect)"},
    {ACCESS_BIND, IPPROTO_UDP, "self", "udp_socket (" SOCKET " bind)"},
    {ACCESS_BIND, IPPROTO_UDP, "node_type", "udp_socket (node_bind)"},
    {ACCESS_UNIX, 0, "domain", "unix_stream_socket (connectto)"},
    {ACCESS_UNIX, 0, "domain", "unix_dgram_socket (sendto)"},
};

struct module {
    const struct format_job *job;
    struct selinux_types *types;
    struct base_dirs dirs;
    struct strbuf domain;
    struct access_set rules; /* by their real paths */
    grant_list grants;
    strv lines;
    strv strays; /* "TYPE (as on PATH)", where a grant reaches far */
    strv missing;
};

static void module_done(struct module *module)
{
    types_close(&module->types);
    base_dirs_done(&module->dirs);
    strbuf_done(&module->domain);
    access_set_done(&module->rules);
    free(module->grants.items);
    strv_done(&module->lines);
    strv_done(&module->strays);
    strv_done(&module->missing);
}

static void allow(struct module *module, const char *target,
                  const char *permissions)
{
    *array_push(&module->lines) = string_format(
        "(allow %s %s (%s))", module->domain.data, target, permissions);
}

/* Lets the tool make a single file, such as a pid file, in a directory that is
 * not its own. The file gets the type of its name, not the directory's. */
static void allow_making(struct module *module, const struct access_rule *rule)
{
    const char *name = string_basename(rule->path);
    const char *outer = types_of_parent(module->types, rule->path);
    const char *type = types_of_new_file(module->types, rule->path, S_IFREG);

    if (!outer || !type) {
        return;
    }
    AUTO_FREE char *shown = path_escape(rule->path);
    *array_push(&module->missing) = string_format("%s (in %s)", shown, outer);
    allow(module, outer, "dir (add_name remove_name write)");
    /* CIL has no escapes. */
    if (!string_equal(outer, type) && fnmatch("*[!A-Za-z0-9._-]*", name, 0)) {
        *array_push(&module->lines) =
            string_format("(typetransition %s %s file \"%s\" %s)",
                          module->domain.data, outer, name, type);
    }
}

/* It has no path if snug run would find none. */
static struct access_rule by_real_path(const struct access_rule *rule,
                                       const struct base_dirs *dirs)
{
    AUTO_FREE char *real = access_real_path(rule, dirs);

    return real ? access_of_path(rule->kind, real) : access_copy(rule);
}

/* Returns whether the rule has a type, or needs none. */
static bool add_rule(struct module *module, const struct access_rule *given)
{
    AUTO_ACCESS rule = by_real_path(given, &module->dirs);
    AUTO_ARRAY grant_list grants = {0};
    const bool is_margin = access_margin_reason(given);
    const bool is_missing =
        rule.base == BASE_ROOT && *rule.path && access(rule.path, F_OK) < 0;

    if (is_missing && is_margin) {
        return true;
    }
    access_set_push(&module->rules, &rule);
    grants_find(module->types, &rule, &grants, &module->strays);
    array_each(grant, &grants) {
        grants_add(&module->grants, *grant);
    }
    if (is_missing && rule.kind == ACCESS_WRITE) {
        allow_making(module, &rule);
    }
    return rule.base > BASE_ROOT || grants.count || is_margin;
}

static void add_rules(struct module *module)
{
    const struct profile *profile = module->job->profile;
    AUTO_STRV untyped = {0};

    array_each(rule, &profile->access.rules) {
        if (!add_rule(module, rule)) {
            *array_push(&untyped) = access_format(rule);
        }
        for (size_t i = 0; i < COUNT_OF(socket_rights); i++) {
            if (socket_rights[i].kind == rule->kind &&
                socket_rights[i].protocol == rule->protocol) {
                allow(module, socket_rights[i].target,
                      socket_rights[i].permissions);
            }
        }
    }
    access_set_sort(&module->rules);
    array_each(grant, &module->grants) {
        AUTO_FREE char *permissions = grant_format_permissions(grant);

        allow(module, grant->type, permissions);
    }
    for (size_t i = 0; i < COUNT_OF(own_rights); i++) {
        if (format_allows_some(profile, own_rights[i].calls)) {
            allow(module, "self", own_rights[i].permissions);
        }
    }
    format_warn(module->job, &untyped,
                "SELinux gives these no type here, so they are left out");
}

static int check_denied(const struct module *module, struct error *error)
{
    array_each(denied, &module->job->profile->access.denied) {
        AUTO_FREE char *written = access_format(denied);
        AUTO_ACCESS rule = by_real_path(denied, &module->dirs);
        AUTO_ARRAY grant_list grants = {0};
        AUTO_STRV strays = {0};

        TRY(excess_check_denied(&module->rules, denied, error));
        grants_find(module->types, &rule, &grants, &strays);
        array_each(grant, &grants) {
            if (grants_allow(&module->grants, *grant)) {
                error_describe(error, 0,
                               "%s is denied, but another rule needs its "
                               "SELinux type, %s",
                               written, grant->type);
                error_advise(error, "give one of the two a type of its own, "
                                    "with semanage");
                return -EINVAL;
            }
        }
    }
    return 0;
}

/* A module replaces any other of its file's name, such as the policy's git. */
static void add_opening(const struct format_job *job, const char *name,
                        const char *domain)
{
    AUTO_FREE char *file = string_format("%s.cil", name);
    AUTO_STRBUF word = {0};

    strbuf_add_shell_word(&word,
                          job->output ? string_basename(job->output) : file);
    strbuf_add(job->out,
               "; Generated by snug. To load it as %s, and run the tool:\n",
               file);
    if (!string_equal(word.data, file)) {
        strbuf_add(job->out, ";   cp -- ");
        strbuf_add_printable(job->out, word.data);
        strbuf_add(job->out, " %s\n", file);
    }
    strbuf_add(
        job->out,
        ";   sudo semodule -i %s\n;   runcon -t %s COMMAND\n"
        "; It confines the tool only while getenforce says Enforcing.\n\n",
        file, domain);
    for (const char *at = selinux_domain; *at; at++) {
        strbuf_add(job->out, "%.*s", *at == '@' ? INT_MAX : 1,
                   *at == '@' ? domain : at);
    }
}

static void give_warnings(struct module *module)
{
    const struct format_job *job = module->job;

    format_warn_of_access_only(job, "SELinux");
    job->warn("SELinux puts /dev/null in place of a redirected file whose type "
              "no rule gives; use pipes");
    excess_warn(&(struct translation){job, module->types, &module->rules,
                                      &module->grants});
    strv_sort(&module->strays);
    format_warn(job, &module->strays,
                "the rules also cover all files of these types");
    format_warn(job, &module->missing,
                "each of these is missing, so it is taken for a file to make, "
                "and the tool can add any name to directories of that type");
}

int format_selinux(const struct format_job *job, struct error *error)
{
    CLEANUP(module_done) struct module module = {.job = job};
    AUTO_STRV capabilities = {0};
    AUTO_STRBUF name = {0};

    TRY(format_check_access(job, "SELinux", &module.dirs, error));
    if (job->profile->access.exceptions.count) {
        error_describe(error, 0, "SELinux cannot cut a path out of a grant");
        error_advise(error, "grant narrower paths in place of the exception");
        return -EINVAL;
    }
    TRY(types_open(&module.types, job->warn, error));
    format_add_own_name(job->name, &name);
    for (const char *at = name.data; *at; at++) {
        strbuf_add(&module.domain, "%c", *at == '-' ? '_' : *at);
    }
    strbuf_add(&module.domain, "_t");
    add_rules(&module);
    TRY(check_denied(&module, error));
    TRY(capabilities_derive(job, &capabilities, error));
    array_each(capability, &capabilities) {
        AUTO_FREE char *permissions =
            string_format("capability (%s)", *capability);

        allow(&module, "self", permissions);
    }
    add_opening(job, name.data, module.domain.data);
    strbuf_add(job->out, "\n; What the profile's rules and calls need.\n");
    strv_sort(&module.lines);
    array_each(line, &module.lines) {
        strbuf_add(job->out, "%s\n", *line);
    }
    give_warnings(&module);
    return 0;
}
