#include "gen/import.h"

#include "core/profile/edit.h"
#include "core/profile/policy.h"
#include "core/syscall/notation.h"
#include "gen/data.h"
#include "gen/twins.h"

enum {
    LABELS_SHOWN = 3,
    CALLS_SHOWN = 6,
};

static int withdraw(struct profile *profile, const struct pattern *pattern,
                    struct error *error)
{
    struct pattern indirect = *pattern;

    TRY(profile_carve(profile, pattern, true, error));
    return policy_multiplex(&indirect)
               ? profile_carve(profile, &indirect, true, error)
               : 0;
}

static int invert(struct profile *flat, struct error *error)
{
    AUTO_ARRAY pattern_list refused = {0};

    for (size_t i = flat->rules.count; i-- > 0;) {
        if (action_permits(flat->rules.items[i].action)) {
            profile_remove(flat, i);
        } else {
            *array_push(&refused) = flat->rules.items[i].pattern;
        }
    }
    flat->default_action = SECCOMP_RET_KILL_PROCESS;
    for (size_t i = 0; i < syscall_count; i++) {
        profile_add(flat, &(struct pattern){.syscall = &syscalls[i]},
                    SECCOMP_RET_ALLOW, ORIGIN_USER,
                    "a deny-list left it allowed");
    }
    array_each(pattern, &refused) {
        TRY(withdraw(flat, pattern, error));
    }
    return 0;
}

int import_prepare(struct profile *flat, const char *path, notify_fn *warn,
                   struct error *error)
{
    bool logged = false;

    array_each(rule, &flat->rules) {
        logged |= rule->action == SECCOMP_RET_LOG &&
                  rule->action != flat->default_action;
    }
    if (logged) {
        warn("%s: calls that it logs will be allowed without a log", path);
    }
    if (flat->filter_flags) {
        warn("%s: its \"flags\" are left out, since engines differ on them",
             path);
    }
    if (flat->default_action != SECCOMP_RET_ALLOW) {
        return 0;
    }
    warn("%s is a deny-list; the result lists every other syscall that snug "
         "knows",
         path);
    return invert(flat, error);
}

uint32_t import_default_action(const struct gen_request *request)
{
    static const uint32_t actions[ON_VIOLATION_COUNT] = {
        [ON_VIOLATION_KILL] = SECCOMP_RET_KILL_PROCESS,
        [ON_VIOLATION_ERRNO] = ACTION_ERRNO(EPERM),
        [ON_VIOLATION_LOG] = SECCOMP_RET_LOG,
    };
    uint32_t strictest = SECCOMP_RET_ALLOW;

    if (request->on_violation < ON_VIOLATION_COUNT) {
        return actions[request->on_violation];
    }
    array_each(input, &request->profiles) {
        /* The kernel ranks actions as signed numbers. */
        if ((int32_t)input->default_action < (int32_t)strictest) {
            strictest = input->default_action;
        }
    }
    return request->profiles.count ? strictest : SECCOMP_RET_KILL_PROCESS;
}

void import_grants(const struct gen_request *request, bool margin,
                   struct profile *profile)
{
    array_each(input, &request->profiles) {
        array_each(rule, &input->rules) {
            if (action_permits(rule->action) &&
                (rule->origin == ORIGIN_MARGIN) == margin) {
                profile_merge(profile, &rule->pattern, SECCOMP_RET_ALLOW,
                              rule->origin, rule->comment);
            }
        }
    }
    array_each(pattern, &request->allowed) {
        profile_merge(profile, pattern, SECCOMP_RET_ALLOW, ORIGIN_USER,
                      "given with --allow");
    }
}

static bool is_denial(const struct profile *input, const struct rule *rule)
{
    return !action_permits(rule->action) && rule->origin == ORIGIN_USER &&
           (action_is_fatal(rule->action) ||
            (rule->snug_only && rule->action == input->default_action));
}

void import_refusals(const struct gen_request *request, struct profile *profile)
{
    array_each(input, &request->profiles) {
        array_each(rule, &input->rules) {
            if (!action_permits(rule->action) && !is_denial(input, rule) &&
                rule->action != input->default_action &&
                (rule->origin != ORIGIN_MARGIN || request->fit != FIT_EXACT)) {
                profile_merge(profile, &rule->pattern, rule->action,
                              rule->origin, rule->comment);
            }
        }
    }
}

/* A new --allow overrides an old denial, and a new --deny overrides both. */
static int gather_denials(const struct gen_request *request,
                          struct profile *denials, struct error *error)
{
    array_each(input, &request->profiles) {
        array_each(rule, &input->rules) {
            if (is_denial(input, rule)) {
                profile_merge(denials, &rule->pattern, SECCOMP_RET_KILL_PROCESS,
                              ORIGIN_USER, NULL);
            }
        }
    }
    array_each(pattern, &request->allowed) {
        TRY(profile_carve(denials, pattern, false, error));
    }
    array_each(pattern, &request->denied) {
        profile_merge(denials, pattern, SECCOMP_RET_KILL_PROCESS, ORIGIN_USER,
                      NULL);
    }
    return 0;
}

static int trim_denied_twins(const struct gen_request *request,
                             struct profile *margin, struct error *error)
{
    AUTO_PROFILE denials = {.abis = margin->abis,
                            .default_action = SECCOMP_RET_ALLOW};
    AUTO_ARRAY pattern_list twins = {0};
    AUTO_STANZAS stanzas = {0};

    TRY(gather_denials(request, &denials, error));
    TRY(stanzas_parse(data_portable, "portable", &stanzas, error));
    array_each(rule, &denials.rules) {
        twins_list(&stanzas, &rule->pattern, &twins);
    }
    array_each(twin, &twins) {
        TRY(profile_carve(margin, twin, true, error));
    }
    return 0;
}

int import_trim_margin(const struct gen_request *request,
                       struct profile *profile, struct error *error)
{
    AUTO_PROFILE margin = {.abis = profile->abis};

    for (size_t i = profile->rules.count; i-- > 0;) {
        const struct rule *rule = &profile->rules.items[i];

        if (rule->origin == ORIGIN_MARGIN) {
            profile_add(&margin, &rule->pattern, rule->action, rule->origin,
                        rule->comment);
            profile_remove(profile, i);
        }
    }
    array_each(input, &request->profiles) {
        array_each(rule, &input->rules) {
            if (rule->origin == ORIGIN_USER && !action_permits(rule->action) &&
                !is_denial(input, rule)) {
                TRY(profile_carve(&margin, &rule->pattern, true, error));
                TRY(profile_carve(&margin, &rule->pattern, false, error));
            }
        }
    }
    TRY(trim_denied_twins(request, &margin, error));
    array_each(rule, &margin.rules) {
        profile_add(profile, &rule->pattern, rule->action, rule->origin,
                    rule->comment);
    }
    return 0;
}

static void warn_of_use(const struct gen_request *request,
                        const struct profile *denials)
{
    AUTO_ARRAY position_list uses = {0};
    AUTO_WORD_SET labels = {0};
    AUTO_WORD_SET calls = {0};
    AUTO_TEXT denied = {0};
    AUTO_TEXT users = {0};

    array_each(rule, &denials->rules) {
        size_t before = uses.count;
        AUTO_TEXT call = {0};

        trace_find_uses(&request->trace, &rule->pattern, &uses);
        if (uses.count > before) {
            notation_format(&rule->pattern, &call);
            word_set_add(&calls, call.data);
        }
    }
    if (uses.count) {
        trace_name_users(&request->trace, &uses, &labels);
        words_join(&calls.list, CALLS_SHOWN, &denied);
        words_join(&labels.list, LABELS_SHOWN, &users);
        request->warn("denying %s will break workload%s %s", denied.data,
                      string_plural(labels.list.count), users.data);
    }
}

int import_denials(const struct gen_request *request, bool last,
                   struct profile *profile, struct error *error)
{
    AUTO_PROFILE denials = {.abis = profile->abis,
                            .default_action = SECCOMP_RET_ALLOW};
    bool logging = action_permits(profile->default_action);

    TRY(gather_denials(request, &denials, error));
    array_each(rule, &denials.rules) {
        TRY(withdraw(profile, &rule->pattern, error));
        if (last && logging) {
            TRY(profile_carve(profile, &rule->pattern, false, error));
        }
        if (last) {
            profile_add(profile, &rule->pattern,
                        logging ? rule->action : profile->default_action,
                        ORIGIN_USER, "given with --deny")
                ->snug_only = !logging;
        }
    }
    if (last) {
        warn_of_use(request, &denials);
    }
    return 0;
}
