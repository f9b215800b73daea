#include "lib/plan/select.h"

static int judge_unknown(const struct profile *profile,
                         const struct unknown_rule *unknown, notify_fn *warn,
                         struct error *error)
{
    const char *meant = syscall_suggest(unknown->name);

    error_describe(error, 0, "%s: unknown syscall \"%s\"", unknown->location,
                   unknown->name);
    if (meant) {
        error_advise(error, "did you mean \"%s\"?", meant);
    } else {
        error_advise(error, "remove it, or upgrade snug");
    }
    /* A lost refusal also allows more if a later entry allows what it meant. */
    if (!action_permits(unknown->rule.action) &&
        (meant || action_permits(profile->default_action))) {
        return -EINVAL;
    }
    warn("%s is ignored; %s", error->message, error->remedy);
    return 0;
}

static int select_rules(const struct profile *profile, const struct host *host,
                        notify_fn *warn, struct profile *selected,
                        struct error *error)
{
    array_each(rule, &profile->rules) {
        const struct selector *selector = &rule->selector;

        if (!host->kernel &&
            (selector->kernel_from || selector->kernel_before)) {
            return error_set(error, EINVAL,
                             "minKernel: cannot tell this kernel's release");
        }
        if (selector_holds(selector, host->machine, host->kernel)) {
            profile_add_rule(selected, rule)->selector = (struct selector){0};
        }
    }
    array_each(unknown, &profile->unknown) {
        if (unknown->location && selector_holds(&unknown->rule.selector,
                                                host->machine, host->kernel)) {
            TRY(judge_unknown(profile, unknown, warn, error));
        }
    }
    return 0;
}

int profile_select(const struct profile *profile, const struct host *host,
                   notify_fn *warn, struct profile *selected,
                   struct error *error)
{
    *selected = profile_copy_settings(profile);
    TRY(select_rules(profile, host, warn, selected, error));
    return profile->serving ? select_rules(profile->serving, host, warn,
                                           profile_add_stage(selected), error)
                            : 0;
}
