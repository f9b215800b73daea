/* A drop-in for a service unit. systemd filters by name alone, but three of
 * its other settings bring back the argument rules that matter most. */
#include "core/profile/edit.h"
#include "core/syscall/describe.h"
#include "core/syscall/notation.h"
#include "gen/format.h"

#include <string.h>

enum {
    LINE_WIDTH = 80
};

/* systemd calls these itself once the filter is loaded. */
static const char needed[] =
    "brk clock_gettime execve exit_group mmap munmap write";

/* It adds these to every allowlist, unless they are taken out by name. */
static const char implied[] =
    "arch_prctl clock_getres clock_nanosleep exit futex futex_waitv "
    "get_robust_list get_thread_area getegid geteuid getgid getgroups getpgid "
    "getpgrp getpid getppid getrandom getresgid getresuid getrlimit getsid "
    "gettid gettimeofday getuid membarrier mprotect nanosleep pause prlimit64 "
    "restart_syscall rseq rt_sigreturn sched_getaffinity sched_yield "
    "set_robust_list set_thread_area set_tid_address time";

struct lists {
    word_list allowed;
    word_list refused; /* "name" to kill, or "name:ERRNO" */
    word_list widened;
    word_list added;
};

static void lists_done(struct lists *lists)
{
    words_done(&lists->allowed);
    words_done(&lists->refused);
    words_done(&lists->widened);
    words_done(&lists->added);
}

static void add_setting(const char *start, word_list *words, struct text *out)
{
    size_t column = 0;

    words_sort(words);
    array_each(word, words) {
        if (column && column + 1 + strlen(*word) > LINE_WIDTH) {
            text_add(out, "\n");
            column = 0;
        }
        text_add(out, "%s%s", column ? " " : start, *word);
        column += (column ? 1 : strlen(start)) + strlen(*word);
    }
    text_add(out, "%s", column ? "\n" : "");
}

static bool allows(const struct profile *profile, const char *notation)
{
    AUTO_ARRAY pattern_list patterns = {0};
    struct error error;
    bool some = notation_parse_list(notation, &patterns, &error) < 0;

    array_each(pattern, &patterns) {
        some |= profile_allows_some(profile, pattern);
    }
    return some;
}

static void list_refusals(const struct profile *profile, struct lists *lists,
                          word_list *named)
{
    array_each(rule, &profile->rules) {
        const struct syscall *syscall = rule->pattern.syscall;
        unsigned number = rule->action & SECCOMP_RET_DATA;
        AUTO_TEXT entry = {0};

        if (!syscall || rule->action == profile->default_action ||
            words_contain(&lists->allowed, syscall->name) ||
            !words_add(named, syscall->name)) {
            continue;
        }
        text_add(&entry, "%s:", syscall->name);
        if (!action_is_errno(rule->action)) {
            text_add(&entry, "kill");
        } else if (errno_name(number)) {
            text_add(&entry, "%s", errno_name(number));
        } else {
            text_add(&entry, "%u", number);
        }
        words_add(&lists->refused, entry.data);
    }
}

static int fill_lists(const struct profile *profile, struct lists *lists,
                      struct error *error)
{
    AUTO_ARRAY pattern_list needs = {0};
    AUTO_ARRAY pattern_list extras = {0};
    AUTO_WORDS named = {0};

    TRY(notation_parse_list(needed, &needs, error));
    TRY(notation_parse_list(implied, &extras, error));
    array_each(rule, &profile->rules) {
        if (rule->pattern.syscall && action_permits(rule->action)) {
            words_add(&lists->allowed, rule->pattern.syscall->name);
            if (pattern_is_conditional(&rule->pattern)) {
                words_add(&lists->widened, rule->pattern.syscall->name);
            }
        }
    }
    array_each(need, &needs) {
        if (words_add(&lists->allowed, need->syscall->name)) {
            words_add(&lists->added, need->syscall->name);
        }
    }
    list_refusals(profile, lists, &named);
    array_each(extra, &extras) {
        const char *name = extra->syscall->name;

        if (profile_can_name(profile, extra->syscall) &&
            !words_contain(&lists->allowed, name) && words_add(&named, name)) {
            words_add(&lists->refused, name);
        }
    }
    return 0;
}

/* systemd knows the name of each family up to AF_VSOCK. */
static void add_families(const struct profile *profile, struct text *out)
{
    const uint32_t newest =
        constant_by_name(&address_families, "AF_VSOCK")->value;
    AUTO_WORDS families = {0};

    array_each(rule, &profile->rules) {
        const struct condition *family = &rule->pattern.conditions[0];
        AUTO_TEXT name = {0};

        if (!syscall_is(rule->pattern.syscall, "socket") ||
            !action_permits(rule->action)) {
            continue;
        }
        notation_format_condition(&rule->pattern, 0, &name);
        if (!string_starts(name.data, "AF_") || !family->value ||
            family->value > newest) {
            return;
        }
        words_add(&families, name.data);
    }
    text_add(out, "%s", families.count ? "RestrictAddressFamilies=\n" : "");
    add_setting("RestrictAddressFamilies=", &families, out);
}

static void add_restrictions(const struct profile *profile, struct text *out)
{
    add_families(profile, out);
    if (!allows(profile, "clone3 unshare setns clone(+CLONE_NEWNS) "
                         "clone(+CLONE_NEWCGROUP) clone(+CLONE_NEWUTS) "
                         "clone(+CLONE_NEWIPC) clone(+CLONE_NEWUSER) "
                         "clone(+CLONE_NEWPID) clone(+CLONE_NEWNET)")) {
        text_add(out, "RestrictNamespaces=yes\n");
    }
    if (!allows(profile, "mmap(PROT_WRITE|PROT_EXEC) mprotect(+PROT_EXEC) "
                         "pkey_mprotect(+PROT_EXEC) shmat(+SHM_EXEC)")) {
        text_add(out, "MemoryDenyWriteExecute=yes\n");
    }
}

int format_systemd(const struct format_job *job, struct error *error)
{
    static const char *const other_names[ABI_COUNT] = {
        [ABI_I386] = " x86", [ABI_X32] = " x32", [ABI_ARM] = " arm"};
    CLEANUP(lists_done) struct lists lists = {0};
    const struct profile *profile = job->profile;
    struct text *out = job->out;

    TRY(fill_lists(profile, &lists, error));
    text_add(out, "# A seccomp allowlist generated by snug.\n[Service]\n");
    if (action_permits(profile->default_action)) {
        job->warn("systemd will only log; refusals and denials are lost");
        add_setting("SystemCallLog=~", &lists.allowed, out);
        return 0;
    }
    text_add(out, "NoNewPrivileges=yes\nSystemCallArchitectures=native");
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        text_add(out, "%s",
                 profile->abis & ABI_BIT(abi) ? other_names[abi] ?: "" : "");
    }
    /* The empty lines drop whatever the unit set before. */
    text_add(out, "\nSystemCallErrorNumber=");
    if (action_is_errno(profile->default_action)) {
        text_add(out, "%u",
                 (profile->default_action & SECCOMP_RET_DATA) ?: EPERM);
    }
    text_add(out, "\nSystemCallFilter=\n");
    add_setting("SystemCallFilter=", &lists.allowed, out);
    add_setting("SystemCallFilter=~", &lists.refused, out);
    add_restrictions(profile, out);
    format_warn(job, &lists.widened,
                "systemd has no argument rules, so these are wider");
    format_warn(job, &lists.added,
                "systemd also needs these, to start the tool");
    format_warn_of_unnamed(job, "systemd");
    return 0;
}
