#include "core/filter/compile.h"
#include "core/process/traits.h"
#include "gen/data.h"
#include "gen/gen.h"
#include "gen/observed.h"
#include "gen/rules.h"
#include "gen/stanza.h"

const char *const fit_names[FIT_COUNT] = {
    [FIT_EXACT] = "exact",
    [FIT_SAFE] = "safe",
    [FIT_PORTABLE] = "portable",
};

const char *const runtime_names[RUNTIME_COUNT] = {
    [RUNTIME_ANY] = "any",
    [RUNTIME_RUNC] = "runc",
    [RUNTIME_CRUN] = "crun",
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
        {"portable", request->fit == FIT_PORTABLE},
        {"runc", any || request->runtime == RUNTIME_RUNC},
        {"crun", any || request->runtime == RUNTIME_CRUN},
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

static int apply(const char *content, const word_list *facts,
                 enum origin origin, struct profile *profile,
                 struct error *error)
{
    AUTO_STANZAS stanzas = {0};

    TRY(stanzas_parse(content, origin_names[origin], &stanzas, error));
    array_each(stanza, &stanzas) {
        if (!stanza_applies(stanza, facts, profile)) {
            continue;
        }
        array_each(pattern, &stanza->subjects) {
            rules_add(profile, pattern, stanza->action, origin, stanza->why);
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

int gen_fit(const struct gen_request *request, struct profile *profile,
            struct error *error)
{
    AUTO_WORDS facts = {0};

    profile->host = request->trace.architecture;
    profile->abis = ABI_BIT(profile->host);
    profile->default_action = SECCOMP_RET_KILL_PROCESS;
    profile->newest_known = syscall_newest_number();
    array_each(sighting, &request->trace.sightings) {
        profile->abis |= ABI_BIT(sighting->key.abi);
    }
    gather_facts(request, profile, &facts);
    observed_add(request, profile);
    if (request->fit != FIT_EXACT) {
        TRY(apply(data_margin, &facts, ORIGIN_MARGIN, profile, error));
    }
    TRY(apply(data_runtime, &facts, ORIGIN_RUNTIME, profile, error));
    profile_sort(profile);
    TRY(check_compiles(profile, VIEW_ENGINE, error));
    return check_compiles(profile, VIEW_SNUG, error);
}
