#include "gen/formats/format.h"

#include "lib/access/notation.h"
#include "lib/access/resolve.h"
#include "lib/syscall/describe.h"
#include "lib/syscall/notation.h"

#include <ctype.h>

enum {
    NAMES_SHOWN = 16,
    NAME_LIMIT = 63,
};

const char *const format_names[FORMAT_COUNT] = {
    [FORMAT_DOCKER] = "docker",   [FORMAT_C] = "c",
    [FORMAT_BPF] = "bpf",         [FORMAT_KUBERNETES] = "kubernetes",
    [FORMAT_SYSTEMD] = "systemd", [FORMAT_APPARMOR] = "apparmor",
    [FORMAT_SELINUX] = "selinux",
};

const struct format_info formats[FORMAT_COUNT] = {
    [FORMAT_DOCKER] = {format_docker, .for_containers = true,
                       .holds_stages = true, .holds_access = true},
    [FORMAT_C] = {format_c, .holds_stages = true},
    [FORMAT_BPF] = {format_bpf, .binary = true},
    [FORMAT_KUBERNETES] = {format_kubernetes, .for_containers = true},
    [FORMAT_SYSTEMD] = {.write = format_systemd},
    [FORMAT_APPARMOR] = {format_apparmor, .lacks_syscalls = true,
                         .holds_access = true},
    [FORMAT_SELINUX] = {format_selinux, .lacks_syscalls = true,
                        .holds_access = true,
                        .own_files = "/proc/[0-9]*/attr/fscreate"},
};

void format_add_plain_name(const char *path, struct strbuf *out)
{
    AUTO_STRBUF name = {0};
    bool separated = false;

    for (const char *at = string_basename(path);
         *at && *at != '.' && name.length < NAME_LIMIT - 1; at++) {
        if (isalnum((unsigned char)*at)) {
            strbuf_add(&name, "%s%c", separated && name.length ? "-" : "",
                       tolower((unsigned char)*at));
        }
        separated = !isalnum((unsigned char)*at);
    }
    strbuf_add(out, "%s", name.length ? name.data : "snug-profile");
}

void format_add_own_name(const char *path, struct strbuf *out)
{
    AUTO_STRBUF name = {0};

    format_add_plain_name(path, &name);
    strbuf_add(out, "%s%s", string_starts(name.data, "snug-") ? "" : "snug-",
               name.data);
}

bool format_allows_some(const struct profile *profile, const char *calls)
{
    AUTO_ARRAY pattern_list patterns = {0};
    struct error error;
    bool some = notation_parse_list(calls, &patterns, &error) < 0;

    array_each(pattern, &patterns) {
        some |= profile_allows_some(profile, pattern);
    }
    return some;
}

int format_check_access(const struct format_job *job, const char *enforcer,
                        struct base_dirs *ret_dirs, struct error *error)
{
    const struct profile_access *access = &job->profile->access;

    if (!access->enforced) {
        error_describe(error, 0, "%s needs file rules, and no input has any",
                       enforcer);
        error_advise(error, "trace with --access");
        return -EINVAL;
    }
    if (access->limits_hosts) {
        error_describe(error, 0, "%s cannot limit hosts", enforcer);
        error_advise(error, "give gen the traces, without --hosts");
        return -EINVAL;
    }
    base_dirs_find(ret_dirs, NULL);
    return access_check_base_dirs(&access->rules, ret_dirs, error);
}

static void list_variable(const struct access_set *rules, strv *names)
{
    array_each(rule, rules) {
        if (rule->base < BASE_ROOT) {
            *array_push(names) = access_format(rule);
        }
    }
}

void format_warn_of_access_only(const struct format_job *job,
                                const char *enforcer)
{
    AUTO_FREE char *loses = string_format("%s loses these settings", enforcer);
    AUTO_STRV settings = {0};
    AUTO_STRV fixed = {0};

    settings_list(&job->profile->settings, &settings);
    format_warn(job, &settings, loses);
    job->warn("%s limits no syscalls; use a seccomp form beside it", enforcer);
    list_variable(&job->profile->access.rules, &fixed);
    list_variable(&job->profile->access.exceptions, &fixed);
    format_warn(job, &fixed,
                "these take the directories of this shell, for good");
}

void format_warn(const struct format_job *job, const strv *names,
                 const char *what)
{
    AUTO_FREE char *before = string_format("%s: ", what);

    strv_notify(job->warn, before, names, NAMES_SHOWN, "");
}

void format_warn_of_unnamed(const struct format_job *job, const char *enforcer)
{
    AUTO_FREE char *never = string_format(
        "%s takes only names, so it will not allow these", enforcer);
    AUTO_FREE char *maybe = string_format(
        "%s with an older libseccomp will skip these rules, and so not allow "
        "the calls",
        enforcer);
    AUTO_FREE char *open = string_format(
        "%s with an older libseccomp will not refuse these", enforcer);
    AUTO_STRSET denied = {0};
    AUTO_STRSET numbers = {0};
    AUTO_STRSET recent = {0};

    array_each(rule, &job->profile->rules) {
        const struct syscall *syscall = rule->pattern.syscall;
        AUTO_STRBUF name = {0};

        if (syscall && !syscall_is_recent(syscall)) {
            continue;
        }
        describe_name(syscall, rule->pattern.number, &name);
        if (action_permits(rule->action)) {
            strset_add(syscall ? &recent : &numbers, name.data);
        } else if (rule->origin == ORIGIN_USER &&
                   action_permits(job->profile->default_action)) {
            strset_add(&denied, name.data);
        }
    }
    format_warn(job, &numbers.list, never);
    format_warn(job, &recent.list, maybe);
    format_warn(job, &denied.list, open);
}
