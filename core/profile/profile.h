/* What is allowed: a profile's rules, as its file gives them. */
#pragma once

#include "core/access/access.h"
#include "core/profile/action.h"
#include "core/syscall/index.h"

enum {
    PROFILE_RULE_LIMIT = 65536
};

/* In the order in which a profile lists them. */
enum origin {
    ORIGIN_OBSERVED,
    ORIGIN_USER,
    ORIGIN_MARGIN,
    ORIGIN_RUNTIME,
    ORIGIN_COUNT,
};

extern const char *const origin_names[ORIGIN_COUNT];

struct rule {
    struct pattern pattern;
    uint32_t action;
    enum origin origin;
    char *comment;  /* may be NULL */
    bool snug_only; /* it stands under x-snug, where engines do not look */
};

struct profile {
    enum abi host; /* the machine for which it was read or made */
    unsigned abis; /* a set of ABI_BIT */
    uint32_t default_action;
    uint32_t filter_flags;
    /* If not zero, calls newer than this x86-64 number get ENOSYS, as do
     * numbers without a name. It keeps the meaning fixed as the table grows. */
    uint32_t newest_known;
    ARRAY(struct rule) rules;
    struct syscall_index index;
    struct access_rules access;
};

#define AUTO_PROFILE CLEANUP(profile_done) struct profile

void profile_done(struct profile *profile);
/* Copies the comment. */
struct rule *profile_add(struct profile *profile, const struct pattern *pattern,
                         uint32_t action, enum origin origin,
                         const char *comment);
/* The last rule takes its place. */
void profile_remove(struct profile *profile, size_t position);
/* Whether the syscall has a number in one of the profile's ABIs. */
bool profile_can_name(const struct profile *profile,
                      const struct syscall *syscall);
/* Orders by origin, and then so that rules which can share an entry meet. */
void profile_sort(struct profile *profile);
bool rules_share_entry(const struct rule *a, const struct rule *b);
