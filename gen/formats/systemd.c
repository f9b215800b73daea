/* A drop-in for a service unit. systemd filters by name alone, but three of
 * its other settings bring back the argument rules that matter most. */
#include "gen/formats/format.h"

#include "lib/syscall/describe.h"
#include "lib/syscall/notation.h"

#include <string.h>

enum {
    LINE_WIDTH = 80
};

/* systemd calls these itself once the filter is loaded. */
static const char needed[] =
    "brk clock_gettime execve exit_group mmap munmap write";

struct lists {
    strv allowed;
    strv refused; /* as add_refusal writes them */
    strv widened;
    strv added;
};

static void lists_done(struct lists *lists)
{
    strv_done(&lists->allowed);
    strv_done(&lists->refused);
    strv_done(&lists->widened);
    strv_done(&lists->added);
}

static void add_setting(const char *start, strv *names, struct strbuf *out)
{
    size_t column = 0;

    strv_sort(names);
    array_each(name, names) {
        if (column && column + 1 + strlen(*name) > LINE_WIDTH) {
            strbuf_add(out, "\n");
            column = 0;
        }
        strbuf_add(out, "%s%s", column ? " " : start, *name);
        column += (column ? 1 : strlen(start)) + strlen(*name);
    }
    strbuf_add(out, "%s", column ? "\n" : "");
}

/* ENOSYS is the filter's default, and systemd 257 fails on an entry that
 * repeats it. A bare name leaves the call to that default. */
static void add_refusal(const char *name, uint32_t action, strv *refused)
{
    unsigned number = action & SECCOMP_RET_DATA;
    AUTO_STRBUF entry = {0};

    strbuf_add(&entry, "%s", name);
    if (!action_is_errno(action)) {
        strbuf_add(&entry, ":kill");
    } else if (!errno_name(number)) {
        strbuf_add(&entry, ":%u", number);
    } else if (number != ENOSYS) {
        strbuf_add(&entry, ":%s", errno_name(number));
    }
    strv_add(refused, entry.data);
}

/* systemd 257 takes any entry for a grant, even a refusal. If all three have
 * one, it makes these calls under the filter for a service with User=. */
static const char *find_call_to_omit(const strv *allowed)
{
    static const char *const calls[] = {"capget", "capset", "prctl"};

    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (!strv_contains(allowed, calls[i])) {
            return calls[i];
        }
    }
    return NULL;
}

static void list_refusals(const struct profile *profile, struct lists *lists)
{
    const char *omitted = find_call_to_omit(&lists->allowed);
    AUTO_STRSET named = {0};

    if (omitted) {
        strset_add(&named, omitted);
        add_refusal(omitted, ACTION_ERRNO(ENOSYS), &lists->refused);
    }
    array_each(rule, &profile->rules) {
        const struct syscall *syscall = rule->pattern.syscall;

        if (syscall && rule->action != profile->default_action &&
            !strv_contains(&lists->allowed, syscall->name) &&
            strset_add(&named, syscall->name)) {
            add_refusal(syscall->name, rule->action, &lists->refused);
        }
    }
}

static int fill_lists(const struct profile *profile, struct lists *lists,
                      struct error *error)
{
    AUTO_ARRAY pattern_list needs = {0};

    TRY(notation_parse_list(needed, &needs, error));
    array_each(rule, &profile->rules) {
        if (rule->pattern.syscall && action_permits(rule->action)) {
            strv_add(&lists->allowed, rule->pattern.syscall->name);
            if (pattern_is_conditional(&rule->pattern)) {
                strv_add(&lists->widened, rule->pattern.syscall->name);
            }
        }
    }
    array_each(need, &needs) {
        if (strv_add(&lists->allowed, need->syscall->name)) {
            strv_add(&lists->added, need->syscall->name);
        }
    }
    list_refusals(profile, lists);
    return 0;
}

/* Later lines overrule earlier ones. The empty one drops the unit's own list,
 * and the next makes this an allowlist. systemd adds its @default to that,
 * which differs by version, so every call that it knows is then refused. */
static void add_filter(const struct profile *profile, struct lists *lists,
                       struct strbuf *out)
{
    AUTO_STRV strays = {0};

    strbuf_add(out, "SystemCallErrorNumber=ENOSYS\n"
                    "# These need systemd 247, and their order matters.\n"
                    "SystemCallFilter=\nSystemCallFilter=execve\n");
    add_refusal("@known", profile->default_action, &strays);
    add_setting("SystemCallFilter=~", &strays, out);
    /* A rule on a whole multiplexer would swallow those on its operations. */
    if (profile->abis & ABI_BIT(ABI_I386)) {
        strbuf_add(out, "SystemCallFilter=~ipc socketcall\n");
    }
    add_setting("SystemCallFilter=", &lists->allowed, out);
    add_setting("SystemCallFilter=~", &lists->refused, out);
}

/* systemd knows the name of each family up to AF_VSOCK. */
static void add_families(const struct profile *profile, struct strbuf *out)
{
    const uint32_t newest =
        constant_by_name(&address_families, "AF_VSOCK")->value;
    AUTO_STRV families = {0};

    array_each(rule, &profile->rules) {
        const struct condition *family = &rule->pattern.conditions[0];
        AUTO_STRBUF name = {0};

        if (!syscall_is(rule->pattern.syscall, "socket") ||
            !action_permits(rule->action)) {
            continue;
        }
        notation_format_condition(&rule->pattern, 0, &name);
        if (!string_starts(name.data, "AF_") || !family->value ||
            family->value > newest) {
            return;
        }
        strv_add(&families, name.data);
    }
    strbuf_add(out, "%s", families.count ? "RestrictAddressFamilies=\n" : "");
    add_setting("RestrictAddressFamilies=", &families, out);
}

static void add_restrictions(const struct profile *profile, struct strbuf *out)
{
    add_families(profile, out);
    if (!format_allows_some(profile,
                            "clone3 unshare setns clone(+CLONE_NEWNS) "
                            "clone(+CLONE_NEWCGROUP) clone(+CLONE_NEWUTS) "
                            "clone(+CLONE_NEWIPC) clone(+CLONE_NEWUSER) "
                            "clone(+CLONE_NEWPID) clone(+CLONE_NEWNET)")) {
        strbuf_add(out, "RestrictNamespaces=yes\n");
    }
    if (!format_allows_some(profile,
                            "mmap(PROT_WRITE|PROT_EXEC) mprotect(+PROT_EXEC) "
                            "pkey_mprotect(+PROT_EXEC) shmat(+SHM_EXEC)")) {
        strbuf_add(out, "MemoryDenyWriteExecute=yes\n");
    }
}

int format_systemd(const struct format_job *job, struct error *error)
{
    static const char *const other_names[ABI_COUNT] = {
        [ABI_I386] = " x86", [ABI_X32] = " x32", [ABI_ARM] = " arm"};
    CLEANUP(lists_done) struct lists lists = {0};
    const struct profile *profile = job->profile;
    struct strbuf *out = job->out;

    TRY(fill_lists(profile, &lists, error));
    strbuf_add(out, "# A seccomp allowlist generated by snug.\n[Service]\n");
    if (action_permits(profile->default_action)) {
        job->warn("systemd will only log; refusals and denials are lost");
        strbuf_add(out, "SystemCallLog=\n");
        add_setting("SystemCallLog=~", &lists.allowed, out);
        return 0;
    }
    strbuf_add(out, "NoNewPrivileges=yes\nSystemCallArchitectures=native");
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        strbuf_add(out, "%s",
                   profile->abis & ABI_BIT(abi) ? other_names[abi] ?: "" : "");
    }
    strbuf_add(out, "\n");
    add_filter(profile, &lists, out);
    add_restrictions(profile, out);
    format_warn(job, &lists.widened,
                "systemd has no argument rules, so these are wider");
    format_warn(job, &lists.added,
                "systemd also needs these, to start the tool");
    format_warn_of_unnamed(job, "systemd");
    return 0;
}
