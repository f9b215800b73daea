#include "gen/formats/capabilities.h"

#include "lib/syscall/notation.h"

#include <netinet/in.h>

/* Not setresuid, which posix_spawn calls without changing the user. */
#define DROPS_PRIVILEGE \
    "setuid setreuid setgroups setuid32 setreuid32 setgroups32"

enum certainty {
    NEEDED,
    POSSIBLE, /* it depends on an owner or a value that no trace holds */
};

static const struct {
    const char *name;
    enum certainty certainty;
    const char *calls;
} capabilities[] = {
    {"chown", NEEDED, "chown fchown lchown fchownat chown32 fchown32 lchown32"},
    {"setgid", NEEDED,
     "setgid setregid setresgid setfsgid setgroups setgid32 setregid32 "
     "setresgid32 setgroups32"},
    {"setuid", NEEDED,
     "setuid setreuid setresuid setfsuid setuid32 setreuid32 setresuid32"},
    /* What stays root shares its logs with the other user, and signals it. The
     * module's rules on files and signals still hold. */
    {"dac_override", NEEDED, DROPS_PRIVILEGE},
    {"dac_read_search", NEEDED, DROPS_PRIVILEGE},
    {"kill", NEEDED, DROPS_PRIVILEGE},
    {"setpcap", NEEDED, "prctl(PR_CAPBSET_DROP) prctl(PR_SET_SECUREBITS)"},
    {"sys_chroot", NEEDED, "chroot"},
    {"sys_time", NEEDED, "clock_settime settimeofday"},

    {"audit_write", POSSIBLE, "socket(AF_NETLINK, *, NETLINK_AUDIT)"},
    {"dac_override", POSSIBLE, "open openat openat2"},
    {"fowner", POSSIBLE, "chmod fchmod fchmodat fchmodat2 utimensat"},
    {"fsetid", POSSIBLE, "chmod fchmod fchmodat fchmodat2"},
    {"ipc_lock", POSSIBLE, "mlock mlock2 mlockall"},
    {"kill", POSSIBLE, "kill"},
    {"mknod", POSSIBLE, "mknod mknodat"},
    {"net_admin", POSSIBLE, "socket(AF_NETLINK)"},
    {"net_raw", POSSIBLE,
     "socket(AF_PACKET) socket(AF_INET, SOCK_RAW) socket(AF_INET6, SOCK_RAW)"},
    {"sys_admin", POSSIBLE,
     "mount umount2 pivot_root setns unshare bpf sethostname swapon"},
    {"sys_boot", POSSIBLE, "reboot kexec_load kexec_file_load"},
    {"sys_module", POSSIBLE, "init_module finit_module delete_module"},
    {"sys_nice", POSSIBLE, "setpriority sched_setscheduler sched_setattr"},
    {"sys_ptrace", POSSIBLE, "ptrace process_vm_readv process_vm_writev"},
    {"sys_resource", POSSIBLE, "setrlimit prlimit64(*, *, 1)"},
    {"sys_time", POSSIBLE, "adjtimex clock_adjtime"},
    {"syslog", POSSIBLE, "syslog"},
};

/* The margin's calls are guesses, and earn no privilege. */
static bool is_asked_for(const struct profile *profile,
                         const struct pattern *pattern)
{
    array_each(position, syscall_index_find(&profile->index, pattern)) {
        const struct rule *rule = &profile->rules.items[*position];

        if (rule->origin != ORIGIN_MARGIN && rule->origin != ORIGIN_RUNTIME &&
            action_permits(rule->action) &&
            pattern_overlaps(&rule->pattern, pattern)) {
            return true;
        }
    }
    return false;
}

static bool binds_reserved_port(const struct access_set *rules)
{
    array_each(rule, rules) {
        if (rule->kind == ACCESS_BIND && rule->ports.last &&
            rule->ports.first < IPPORT_RESERVED) {
            return true;
        }
    }
    return false;
}

int capabilities_derive(const struct format_job *job, strv *names,
                        struct error *error)
{
    AUTO_STRV unknown = {0};

    if (binds_reserved_port(&job->profile->access.rules)) {
        strv_add(names, "net_bind_service");
    }
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        AUTO_ARRAY pattern_list patterns = {0};

        TRY(notation_parse_list(capabilities[i].calls, &patterns, error));
        array_each(pattern, &patterns) {
            if (is_asked_for(job->profile, pattern) &&
                !strv_contains(names, capabilities[i].name)) {
                strv_add(capabilities[i].certainty == NEEDED ? names : &unknown,
                         capabilities[i].name);
            }
        }
    }
    strv_sort(names);
    format_warn(job, names, "as root, the tool keeps these capabilities");
    format_warn(job, &unknown,
                "no trace shows whether root needs these capabilities, so they "
                "are left out");
    return 0;
}
