/* A profile as its file gives it. What it means on a machine is the plan's to
 * say. */
#pragma once

#include "lib/access/set.h"
#include "lib/profile/action.h"
#include "lib/profile/options.h"
#include "lib/profile/selector.h"
#include "lib/profile/settings.h"
#include "lib/syscall/index.h"

enum {
    PROFILE_RULE_LIMIT = 65536
};

/* In the order in which a profile lists them. */
enum origin {
    ORIGIN_OBSERVED,
    ORIGIN_EVENT,
    ORIGIN_USER,
    ORIGIN_MARGIN,
    ORIGIN_RUNTIME,
    ORIGIN_COUNT,
};

extern const char *const origin_names[ORIGIN_COUNT];

/* An entry of the file gives one rule for each syscall that it names. */
struct rule {
    struct pattern pattern;
    uint32_t action;
    enum origin origin;
    const char *comment; /* may be NULL */
    struct selector selector;
    bool snug_only; /* it stands under x-snug, where engines do not look */
    bool overrides; /* it outranks every other rule; no file can say this */
};

/* A rule for a name that the table lacks, so its pattern has no syscall. */
struct unknown_rule {
    struct rule rule;
    char *name;
    char *location; /* to warn of; NULL for a call of some other machine */
};

/* Unless they are enforced, every file and port is allowed. */
struct profile_access {
    bool enforced;
    struct access_set rules;
    struct access_set denied;      /* what a later run of gen must not grant */
    struct access_set from_events; /* those of the rules that events added */
    /* These two need no other rule to be enforced. */
    struct access_set exceptions; /* paths to cover, whatever grants them */
    bool limits_hosts;            /* the tool has a private network */
    struct access_set hosts;      /* its ways out of that */
};

struct profile {
    enum abi machine; /* this one, unless the profile lists only the other */
    unsigned abis;    /* a set of ABI_BIT */
    uint32_t default_action;
    uint32_t filter_flags;
    /* If not zero, calls newer than this x86-64 number get ENOSYS, as do
     * numbers without a name. It keeps the meaning fixed as the table grows. */
    uint32_t newest_known;
    /* snug run admits setuid and setgid to the ids that the tool has already.
     */
    bool own_ids;
    struct gen_options options;
    ARRAY(struct rule) rules;
    struct syscall_index index;
    ARRAY(struct unknown_rule) unknown;
    struct profile_access access;
    struct settings settings;
    /* The rules that hold as well once a process is ready, or NULL. Its other
     * fields are copies of these. */
    struct profile *serving;
    /* Only in a flattened profile, whose rules leave them out. */
    pattern_list runtime_grants;
};

#define AUTO_PROFILE CLEANUP(profile_done) struct profile

/* A copy of everything but the rules on syscalls, and the stage. */
struct profile profile_copy_settings(const struct profile *profile);
/* Gives it a serving stage that has no rules yet. */
struct profile *profile_add_stage(struct profile *profile);
void profile_drop_stage(struct profile *profile);
void profile_done(struct profile *profile);

/* These three copy the strings that they are given. */
struct rule *profile_add_rule(struct profile *profile, const struct rule *rule);
struct rule *profile_add(struct profile *profile, const struct pattern *pattern,
                         uint32_t action, enum origin origin,
                         const char *comment);
void profile_add_unknown(struct profile *profile, const struct rule *rule,
                         const char *name, const char *location);
/* The last rule takes its place. */
void profile_remove(struct profile *profile, size_t position);
/* Orders by origin, and then so that rules which can share an entry meet. */
void profile_sort(struct profile *profile);

/* Whether the syscall has a number in one of the profile's ABIs. */
bool profile_can_name(const struct profile *profile,
                      const struct syscall *syscall);
/* Whether a rule for the tool, not the runtime, allows any call of it. One with
 * a selector does not count, lest it earn a margin that holds everywhere. */
bool profile_allows_some(const struct profile *profile,
                         const struct pattern *pattern);
/* The calls that own_ids concerns: setuid, and then setgid. */
extern const char *const own_id_calls[2];
/* Whether own_ids decides that call. Any rule for the tool on it prevails. */
bool profile_admits_own_id(const struct profile *profile, const char *name);
/* Once the user allows Unix sockets, libc's probe of nscd gets as far as
 * connect. This refuses that call, where it would otherwise be a violation. */
void profile_refuse_nscd_connect(struct profile *profile);

/* The options that made it. An older gen did not record them, but two of them
 * show in the rules. */
struct gen_options profile_find_options(const struct profile *profile);

/* Whether both apply to some call on some machine. */
bool rules_overlap(const struct rule *a, const struct rule *b);
bool rules_share_entry(const struct rule *a, const struct rule *b);
