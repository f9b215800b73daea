#include "gen/margin.h"

#include "gen/edit.h"
#include "gen/equivalents.h"
#include "gen/facts.h"
#include "lib/profile/reach.h"
#include "lib/syscall/region.h"
#include "lib/util/embed.h"

EMBED(data_margin, "rules/margin.rules");
EMBED(data_libc, "rules/libc.rules");
EMBED(data_portable, "rules/portable.rules");
EMBED(data_serving, "rules/serving.rules");
EMBED(data_runtime, "rules/runtime.rules");

int margin_prepare(const struct gen_request *request, unsigned abi_set,
                   struct margin *margin, struct error *error)
{
    margin->request = request;
    facts_list_imports(&request->trace, abi_set, &margin->imports);
    facts_gather(request, abi_set, &margin->imports, &margin->facts);
    strv_merge(&margin->start_up_facts, &margin->facts);
    strv_add(&margin->start_up_facts, "start-up");
    TRY(stanzas_parse(data_serving, "serving", &margin->kept, error));
    TRY(stanzas_parse(data_margin, "margin", &margin->runtimes, error));
    TRY(stanzas_parse(data_libc, "libc", &margin->libc, error));
    TRY(stanzas_parse(data_portable, "portable", &margin->portable, error));
    return stanzas_parse(data_runtime, "runtime", &margin->engines, error);
}

void margin_done(struct margin *margin)
{
    strv_done(&margin->facts);
    free(margin->imports.items);
    stanzas_done(&margin->runtimes);
    stanzas_done(&margin->libc);
    stanzas_done(&margin->portable);
    stanzas_done(&margin->engines);
    stanzas_done(&margin->kept);
    strv_done(&margin->start_up_facts);
}

static void add_equivalents(const struct stanza *stanza,
                            struct profile *profile)
{
    AUTO_PROFILE earned = {0};

    array_each(rule, &profile->rules) {
        AUTO_ARRAY pattern_list equivalents = {0};

        if (action_permits(rule->action)) {
            equivalents_list(stanza, &rule->pattern, &equivalents);
        }
        array_each(pattern, &equivalents) {
            profile_add(&earned, pattern, SECCOMP_RET_ALLOW, ORIGIN_MARGIN,
                        stanza->why)
                ->selector = rule->selector;
        }
    }
    array_each(rule, &earned.rules) {
        profile_merge(profile, rule);
    }
}

/* On i386 socketcall and ipc hide a call's arguments. There a grant for some
 * values would admit all, and a refusal would clash with the grants. */
static bool is_hidden_by_multiplexer(const struct profile *profile,
                                     const struct pattern *pattern)
{
    uint32_t operation = 0;

    return (profile->abis & ABI_BIT(ABI_I386)) &&
           pattern_is_conditional(pattern) &&
           syscall_multiplexer(pattern->syscall, &operation);
}

/* gen writes the runtime's set anew into a stored profile, which must not grow
 * by the flags that a mask has come to ignore. */
static void compare_spare_bits(struct pattern *pattern)
{
    for (size_t i = 0; i < syscall_filtered_count(pattern->syscall); i++) {
        const struct argument *argument = &pattern->syscall->filtered[i];
        struct condition *condition = &pattern->conditions[argument->index];

        condition->mask |= condition->mask ? argument->spare : 0;
    }
}

static void add_subject(const struct stanza *stanza,
                        const struct pattern *pattern, enum origin origin,
                        struct profile *profile)
{
    struct rule rule = {*pattern, stanza->action, origin,
                        .comment = stanza->why};

    if (origin == ORIGIN_RUNTIME) {
        compare_spare_bits(&rule.pattern);
    }
    if (!is_hidden_by_multiplexer(profile, pattern)) {
        profile_merge(profile, &rule);
    }
}

/* A handler that is installed at start-up returns while serving. */
static bool applies(const struct margin *margin, const struct stanza *stanza,
                    const struct profile *profile)
{
    return stanza_applies(stanza, &margin->facts, profile_meets_trigger,
                          profile) ||
           (margin->whole &&
            stanza_applies(stanza, &margin->start_up_facts,
                           profile_meets_trigger, margin->whole));
}

static void apply(const struct margin *margin, const stanza_list *stanzas,
                  enum origin origin, struct profile *profile)
{
    array_each(stanza, stanzas) {
        if (applies(margin, stanza, profile)) {
            add_equivalents(stanza, profile);
            array_each(pattern, &stanza->subjects) {
                add_subject(stanza, pattern, origin, profile);
            }
        }
    }
}

/* Without a whole record of imports, the harmless calls are left to libc.rules,
 * and the others are all taken to be possible. Refusing a whole syscall costs
 * no entry of its own, so there the record is not asked. */
static bool can_make(const struct margin *margin, enum reach reach,
                     const struct pattern *pattern)
{
    if (reach == REACH_OPTIONAL && !pattern_is_conditional(pattern)) {
        return true;
    }
    return region_has_cover(&margin->imports, pattern) ||
           (reach != REACH_HARMLESS && !margin->request->trace.imports_whole);
}

static void apply_reach(const struct margin *margin, enum reach reach,
                        struct profile *profile)
{
    array_each(stanza, reach_stanzas()) {
        if (stanza->reach != reach || !applies(margin, stanza, profile)) {
            continue;
        }
        array_each(pattern, &stanza->subjects) {
            if (can_make(margin, reach, pattern)) {
                add_subject(stanza, pattern, ORIGIN_MARGIN, profile);
            }
        }
    }
}

static bool was_seen(const struct trace *trace, const char *name)
{
    const struct pattern whole = {.syscall = syscall_by_name(name)};

    return syscall_index_find(&trace->index, &whole)->count > 0;
}

/* A program that may be installed setuid gives that up. One that reads its
 * effective ids does so only if they differ. One that reads only its real id
 * does so whenever it is not root, which a trace as root never shows. */
static bool may_reset_ids(const struct margin *margin)
{
    const struct trace *trace = &margin->request->trace;

    return strv_contains(&margin->facts, "can-setuid") &&
           was_seen(trace, "getuid") && !was_seen(trace, "getegid") &&
           !was_seen(trace, "setuid");
}

/* Returns NULL unless the serving stage keeps the grant whatever it showed. */
static const char *find_reason_to_keep(const struct margin *margin,
                                       const struct pattern *pattern)
{
    array_each(stanza, &margin->kept) {
        if (region_overlaps(&stanza->subjects, pattern) &&
            applies(margin, stanza, margin->whole)) {
            return stanza->why;
        }
    }
    return reach_of(pattern) == REACH_HARMLESS ? "it is harmless" : NULL;
}

static void keep_from_whole_life(const struct margin *margin,
                                 struct profile *stage)
{
    array_each(rule, &margin->whole->rules) {
        struct rule kept = *rule;

        kept.origin = ORIGIN_MARGIN;
        kept.comment = find_reason_to_keep(margin, &rule->pattern);
        if (kept.comment && rule->origin != ORIGIN_RUNTIME &&
            action_permits(rule->action)) {
            profile_merge(stage, &kept);
        }
    }
}

/* Siblings come first, so that only what was shown earns them, and so that they
 * earn their harmless calls in turn. A stored profile alone gets no new margin.
 */
void margin_add(const struct margin *margin, struct profile *profile)
{
    const struct gen_request *request = margin->request;

    if (request->fit.broad) {
        apply_reach(margin, REACH_SIBLING, profile);
    }
    if (!request->fit.exact && request->trace.workloads.count) {
        apply_reach(margin, REACH_HARMLESS, profile);
        apply(margin, &margin->runtimes, ORIGIN_MARGIN, profile);
        apply(margin, &margin->libc, ORIGIN_MARGIN, profile);
        if (margin->whole) {
            keep_from_whole_life(margin, profile);
        }
        apply_reach(margin, REACH_OPTIONAL, profile);
        profile->own_ids = may_reset_ids(margin);
    }
    array_each(input, &request->profiles) {
        profile->own_ids |= input->own_ids && !request->fit.exact;
    }
}

void margin_add_portable(const struct margin *margin, struct profile *profile)
{
    if (margin->request->fit.portable) {
        apply(margin, &margin->portable, ORIGIN_MARGIN, profile);
    }
}

void margin_add_runtime(const struct margin *margin, struct profile *profile)
{
    apply(margin, &margin->engines, ORIGIN_RUNTIME, profile);
}

void margin_list_spellings(const struct margin *margin,
                           const struct pattern *pattern,
                           pattern_list *spellings)
{
    array_each(stanza, &margin->libc) {
        equivalents_list(stanza, pattern, spellings);
    }
    array_each(stanza, &margin->portable) {
        equivalents_list(stanza, pattern, spellings);
    }
}
