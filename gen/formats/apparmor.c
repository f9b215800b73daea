/* The file and network rules as an AppArmor profile, which has no syscalls. */
#include "gen/formats/format.h"
#include "lib/access/notation.h"
#include "lib/access/resolve.h"

#include "lib/syscall/notation.h"
#include "lib/util/file.h"

#include <netinet/in.h>
#include <string.h>

static void add_escaped(const char *raw, struct strbuf *out)
{

    for (const char *at = raw; *at; at++) {
        unsigned char byte = (unsigned char)*at;

        strbuf_add(out,
                   byte < ' ' || byte > '~' || strchr("\\\"*?[]{}@^,", byte)
                       ? "\\%03o"
                       : "%c",
                   byte);
    }
}

/* AppArmor matches whole paths, so each variable takes the value that it has
 * where gen runs. A path may be a file or a directory. */
static void add_file_rule(const struct access_rule *rule,
                          const struct base_dirs *dirs, struct strbuf *out)
{
    static const char *const permissions[ACCESS_KIND_COUNT] = {
        [ACCESS_READ] = "mrk",  [ACCESS_LIST] = "r",  [ACCESS_WRITE] = "wkl",
        [ACCESS_EXEC] = "mrix", [ACCESS_UNIX] = "rw",
    };
    AUTO_FREE char *path = access_path(rule, dirs);
    enum access_kind kind = rule->kind;

    if (!path) {
        return;
    }
    strbuf_add(out, "  \"");
    add_escaped(path[1] ? path : "", out);
    strbuf_add(out, "%s\" %s,\n",
               kind == ACCESS_LIST ? "/{,**/}"
               : path[1]           ? "{,/,/**}"
                                   : "/{,**}",
               permissions[kind]);
}

/* A directory above the path must keep its name, or the rule would miss. */
static int add_exception(const struct access_rule *exception,
                         const struct base_dirs *dirs, struct strbuf *out,
                         struct error *error)
{
    AUTO_FREE char *path = access_path(exception, dirs);

    if (!path) {
        return error_set(error, EINVAL, "an exception needs %s, which is unset",
                         access_base_names[exception->base]);
    }
    for (int follows = 0; follows <= 1; follows++) {
        AUTO_FREE char *real = file_resolve(path, follows);
        AUTO_ACCESS rule = access_of_path(exception->kind, real);

        strbuf_add(out, "  deny \"");
        add_escaped(rule.path, out);
        strbuf_add(out, "{,/,/**}\" %s,\n",
                   rule.kind == ACCESS_READ ? "mrwklx" : "wl");
        while (access_go_up(&rule) && *rule.path) {
            strbuf_add(out, "  deny \"");
            add_escaped(rule.path, out);
            strbuf_add(out, "/\" w,\n");
        }
        AUTO_FREE char *target = file_resolve(path, true);
        if (string_equal(real, target)) {
            break;
        }
    }
    return 0;
}

static int check_enforceable(const struct profile_access *access,
                             struct error *error)
{
    if (!access->enforced) {
        error_describe(
            error, 0,
            "an AppArmor profile needs file rules, and no input has any");
        error_advise(error, "trace with --access");
        return -EINVAL;
    }
    if (access->limits_hosts) {
        error_describe(error, 0, "AppArmor cannot limit hosts");
        error_advise(error, "give gen the traces, without --hosts");
        return -EINVAL;
    }
    return 0;
}

static bool has_port(const struct access_set *rules, bool udp)
{
    array_each(rule, rules) {
        if (rule->protocol == (udp ? IPPROTO_UDP : IPPROTO_TCP)) {
            return true;
        }
    }
    return false;
}

static int add_network_rules(const struct profile *profile, struct strbuf *out,
                             strv *widened, struct error *error)
{
    static const char *const rules[][2] = {
        {"socket(AF_INET, SOCK_STREAM)", "network inet stream"},
        {"socket(AF_INET, SOCK_DGRAM)", "network inet dgram"},
        {"socket(AF_INET6, SOCK_STREAM)", "network inet6 stream"},
        {"socket(AF_INET6, SOCK_DGRAM)", "network inet6 dgram"},
        {"socket(AF_NETLINK)", "network netlink"},
        {"socket(AF_UNIX)", "unix"},
        {"socketpair(AF_UNIX)", "unix"},
    };
    AUTO_STRV lines = {0};

    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        AUTO_ARRAY pattern_list patterns = {0};

        if (strstr(rules[i][1], "inet") &&
            !has_port(&profile->access.rules, strstr(rules[i][1], "dgram"))) {
            continue;
        }
        TRY(notation_parse(rules[i][0], &patterns, error));
        if (profile_allows_some(profile, patterns.items) &&
            strv_add(&lines, rules[i][1])) {
            strbuf_add(out, "  %s,\n", rules[i][1]);
        }
    }
    if (strv_contains(&lines, "unix")) {
        strv_add(widened, "unix");
    }
    return 0;
}

int format_apparmor(const struct format_job *job, struct error *error)
{
    const struct profile_access *access = &job->profile->access;
    AUTO_BASE_DIRS dirs = {0};
    AUTO_STRV widened = {0};
    AUTO_STRV fixed = {0};
    AUTO_STRV settings = {0};
    AUTO_STRBUF name = {0};

    TRY(check_enforceable(access, error));
    base_dirs_find(&dirs, NULL);
    TRY(access_check_base_dirs(&access->rules, &dirs, error));
    format_add_plain_name(job->name, &name);
    strbuf_add(
        job->out,
        "# Generated by snug. Start the tool with: aa-exec -p %s -- COMMAND\n"
        "abi <abi/3.0>,\n\nprofile %s flags=(mediate_deleted) {\n"
        "  signal (send, receive) peer=%s,\n  signal (receive) "
        "peer=unconfined,\n",
        name.data, name.data, name.data);
    TRY(add_network_rules(job->profile, job->out, &widened, error));
    array_each(rule, &access->rules) {
        AUTO_FREE char *written = access_format(rule);

        if (rule->protocol || rule->kind == ACCESS_UNIX) {
            strv_add(&widened, written);
        }
        if (rule->base < BASE_ROOT) {
            strv_add(&fixed, written);
        }
        add_file_rule(rule, &dirs, job->out);
    }
    array_each(exception, &access->exceptions) {
        if (exception->base < BASE_ROOT) {
            *array_push(&fixed) = access_format(exception);
        }
        TRY(add_exception(exception, &dirs, job->out, error));
    }
    strbuf_add(job->out, "}\n");
    settings_list(&job->profile->settings, &settings);
    format_warn(job, &settings, "AppArmor loses these settings");
    job->warn("AppArmor limits no syscalls; use a seccomp form beside it");
    format_warn(job, &widened,
                "AppArmor cannot tell one port or Unix socket from another, so "
                "these allow all of their kind");
    format_warn(job, &fixed,
                "these take the directories of this shell, for good");
    return 0;
}
