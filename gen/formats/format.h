/* The forms in which a profile can be written. */
#pragma once

#include "lib/profile/profile.h"
#include "lib/util/error.h"

enum format {
    FORMAT_DOCKER,
    FORMAT_C,
    FORMAT_BPF,
    FORMAT_KUBERNETES,
    FORMAT_SYSTEMD,
    FORMAT_APPARMOR,
    FORMAT_SELINUX,
    FORMAT_COUNT,
};

struct format_job {
    const struct profile *profile;
    const char *resource; /* the name that it is to keep; may be NULL */
    const char *name;     /* a file's, for a form that names the profile */
    const char *output;   /* NULL for standard output */
    notify_fn *warn;      /* told of whatever the form cannot say */
    struct strbuf *out;
};

typedef int format_fn(const struct format_job *job, struct error *error);

struct format_info {
    format_fn *write;
    bool for_containers; /* so it carries the runtime's needs */
    bool binary;
    bool lacks_syscalls;
    bool holds_stages;
    bool holds_access;     /* it can carry file and network rules */
    const char *own_files; /* a glob for those that it grants without a rule */
};

extern const char *const format_names[FORMAT_COUNT];
extern const struct format_info formats[FORMAT_COUNT];

format_fn format_docker;
format_fn format_c;
format_fn format_bpf;
format_fn format_kubernetes;
format_fn format_systemd;
format_fn format_apparmor;
format_fn format_selinux;

/* "My_Tool.seccomp.yaml" becomes "my-tool". */
void format_add_plain_name(const char *path, struct strbuf *out);
/* The same, but it starts with "snug-", as no distribution's policy does. */
void format_add_own_name(const char *path, struct strbuf *out);
/* Whether the profile allows any of the calls, which spaces separate. */
bool format_allows_some(const struct profile *profile, const char *calls);
/* For a security module, which takes the file and network rules alone. The
 * first also finds the variables' values. */
int format_check_access(const struct format_job *job, const char *enforcer,
                        struct base_dirs *ret_dirs, struct error *error);
void format_warn_of_access_only(const struct format_job *job,
                                const char *enforcer);
/* Says "WHAT: a, b and c", unless there are no names. */
void format_warn(const struct format_job *job, const strv *names,
                 const char *what);
/* For an enforcer that passes names to its own libseccomp. */
void format_warn_of_unnamed(const struct format_job *job, const char *enforcer);
