#include "core/filter/compile.h"
#include "core/process/traits.h"
#include "core/profile/edit.h"
#include "core/profile/stanza.h"
#include "gen/access.h"
#include "gen/data.h"
#include "gen/gen.h"
#include "gen/gvisor.h"
#include "gen/import.h"
#include "gen/observed.h"
#include "gen/twins.h"

const char *const on_violation_names[ON_VIOLATION_COUNT] = {
    [ON_VIOLATION_KILL] = "kill",
    [ON_VIOLATION_ERRNO] = "errno",
    [ON_VIOLATION_LOG] = "log",
};

const char *const fit_names[FIT_COUNT] = {
    [FIT_EXACT] = "exact",
    [FIT_SAFE] = "safe",
    [FIT_PORTABLE] = "portable",
};

const char *const runtime_names[RUNTIME_COUNT] = {
    [RUNTIME_ANY] = "any",   [RUNTIME_RUNC] = "runc",
    [RUNTIME_CRUN] = "crun", [RUNTIME_GVISOR] = "gvisor",
    [RUNTIME_NONE] = "none",
};

static void gather_facts(const struct gen_request *request,
                         const struct profile *profile, word_list *facts)
{
    bool any = request->runtime == RUNTIME_ANY;
    const struct {
        const char *name;
        bool holds;
    } settings[] = {
        {"runc", any || request->runtime == RUNTIME_RUNC},
        {"crun", any || request->runtime == RUNTIME_CRUN},
        {"gvisor", request->runtime == RUNTIME_GVISOR},
        {"no-new-privileges", request->no_new_privileges},
        {"i386", profile->abis & ABI_BIT(ABI_I386)},
    };

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (settings[i].holds) {
            words_add(facts, settings[i].name);
        }
    }
    array_each(workload, &request->trace.workloads) {
        array_each(program, &workload->programs) {
            array_each(trait, &program->traits) {
                if (traits_is_known(*trait)) {
                    words_add(facts, *trait);
                }
            }
        }
    }
    array_each(sighting, &request->trace.sightings) {
        if (syscall_is(sighting->key.pattern.syscall, "io_uring_setup")) {
            words_add(facts, "io_uring");
        }
    }
}

static void add_twins(struct stanza *stanza, struct profile *profile)
{
    AUTO_ARRAY pattern_list twins = {0};

    array_each(rule, &profile->rules) {
        if (action_permits(rule->action)) {
            twins_list(&(stanza_list){stanza, 1}, &rule->pattern, &twins);
        }
    }
    array_each(twin, &twins) {
        profile_merge(profile, twin, SECCOMP_RET_ALLOW, ORIGIN_MARGIN,
                      stanza->why);
    }
}

static bool is_allowed(const struct pattern *pattern, const void *profile)
{
    return profile_allows_some(profile, pattern);
}

static int apply(const char *content, const word_list *facts,
                 enum origin origin, struct profile *profile,
                 struct error *error)
{
    AUTO_STANZAS stanzas = {0};

    TRY(stanzas_parse(content, origin_names[origin], &stanzas, error));
    array_each(stanza, &stanzas) {
        if (!stanza_applies(stanza, facts, is_allowed, profile)) {
            continue;
        }
        add_twins(stanza, profile);
        array_each(pattern, &stanza->subjects) {
            profile_merge(profile, pattern, stanza->action, origin,
                          stanza->why);
        }
    }
    return 0;
}

/* Whatever is written must load. */
static int check_compiles(const struct profile *profile, enum policy_view view,
                          struct error *error)
{
    AUTO_POLICY policy = {0};
    AUTO_FILTER filter = {0};

    TRY(policy_build(profile, view, &policy, error));
    return filter_compile(&policy, &filter, error);
}

/* Each step sees the rules of those before it, so the order matters: nothing
 * that is denied may earn a margin, and no margin may earn another. */
static int add_tool_rules(const struct gen_request *request,
                          const word_list *facts, struct profile *profile,
                          struct error *error)
{
    TRY(observed_add(request, profile, error));
    import_grants(request, false, profile);
    TRY(import_denials(request, false, profile, error));
    if (request->fit != FIT_EXACT && request->trace.workloads.count) {
        TRY(apply(data_margin, facts, ORIGIN_MARGIN, profile, error));
    }
    if (request->fit != FIT_EXACT) {
        import_grants(request, true, profile);
    }
    if (request->fit == FIT_PORTABLE) {
        TRY(apply(data_portable, facts, ORIGIN_MARGIN, profile, error));
    }
    TRY(import_trim_margin(request, profile, error));
    import_refusals(request, profile);
    profile_excuse_probe(profile);
    TRY(import_denials(request, true, profile, error));
    profile_drop_wide_masks(profile, request->warn);
    return 0;
}

static void choose_abis(const struct gen_request *request,
                        struct profile *profile)
{
    profile->host =
        request->hosts & ABI_BIT(ABI_NATIVE) ? ABI_NATIVE : ABI_OTHER_HOST;
    profile->host =
        request->target == ABI_COUNT ? profile->host : request->target;
    profile->abis = request->hosts;
    array_each(sighting, &request->trace.sightings) {
        profile->abis |= ABI_BIT(sighting->key.abi);
    }
    array_each(input, &request->profiles) {
        profile->abis |= input->abis;
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (abis[abi].host != profile->host &&
            (request->one_host || request->target != ABI_COUNT)) {
            profile->abis &= ~ABI_BIT(abi);
        }
    }
}

int gen_fit(const struct gen_request *request, struct profile *profile,
            struct error *error)
{
    AUTO_WORDS facts = {0};

    choose_abis(request, profile);
    profile->default_action = import_default_action(request);
    profile->newest_known = syscall_newest_number();
    gather_facts(request, profile, &facts);
    TRY(add_tool_rules(request, &facts, profile, error));
    TRY(access_fit(request, profile, error));
    TRY(apply(data_runtime, &facts, ORIGIN_RUNTIME, profile, error));
    if (request->runtime == RUNTIME_GVISOR) {
        TRY(gvisor_adapt(profile, request->warn, error));
    }
    profile_sort(profile);
    TRY(check_compiles(profile, VIEW_ENGINE, error));
    return check_compiles(profile, VIEW_SNUG, error);
}
