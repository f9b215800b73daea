#include "lib/profile/options.h"

#include "lib/util/json_out.h"

#include <string.h>

const char *const runtime_names[RUNTIME_COUNT] = {
    [RUNTIME_ANY] = "any",   [RUNTIME_RUNC] = "runc",
    [RUNTIME_CRUN] = "crun", [RUNTIME_GVISOR] = "gvisor",
    [RUNTIME_NONE] = "none",
};

int fit_parse(const char *list, struct fit *ret_fit, struct error *error)
{
    AUTO_FREE char *copy = string_copy(list);
    struct fit fit = {0};
    bool safe = false;

    for (char *rest = copy; rest;) {
        const char *name = strsep(&rest, ",");
        bool *flag = string_equal(name, "exact")      ? &fit.exact
                     : string_equal(name, "safe")     ? &safe
                     : string_equal(name, "broad")    ? &fit.broad
                     : string_equal(name, "portable") ? &fit.portable
                                                      : NULL;

        if (!flag) {
            return error_set(error, EINVAL,
                             "--fit takes exact|safe|broad|portable, not '%s'",
                             name);
        }
        *flag = true;
    }
    if (fit.exact + safe + (fit.broad || fit.portable) > 1) {
        error_describe(error, 0,
                       "of the fits, only broad and portable combine");
        error_advise(error, "see snug gen --help");
        return -EINVAL;
    }
    *ret_fit = fit;
    return 0;
}

const char *fit_name(struct fit fit)
{
    if (fit.broad) {
        return fit.portable ? "broad,portable" : "broad";
    }
    return fit.exact ? "exact" : fit.portable ? "portable" : "safe";
}

void gen_options_format(const struct gen_options *options, struct strbuf *out)
{
    if (!string_equal(fit_name(options->fit), "safe")) {
        strbuf_add(out, " --fit %s", fit_name(options->fit));
    }
    if (options->runtime != RUNTIME_ANY) {
        strbuf_add(out, " --runtime %s", runtime_names[options->runtime]);
    }
    if (options->no_new_privileges) {
        strbuf_add(out, " --assume-no-new-privileges");
    }
}

int gen_options_read(const struct node *node, struct gen_options *options,
                     struct error *error)
{
    const struct node fit = node_member(node, "fit");
    const char *list = NULL;
    size_t runtime = RUNTIME_ANY;

    if (!node->value) {
        return 0;
    }
    TRY(node_object(node, KEYS("fit", "runtime", "assumeNoNewPrivileges"),
                    error));
    TRY(node_string(&fit, &list, error));
    if (fit_parse(list, &options->fit, error) < 0) {
        return node_fail(&fit, error, "\"%s\" is not a fit", list);
    }
    TRY(node_choice(MEMBER(node, "runtime"), runtime_names, RUNTIME_COUNT,
                    &runtime, error));
    options->runtime = (enum runtime)runtime;
    return node_flag(MEMBER(node, "assumeNoNewPrivileges"),
                     &options->no_new_privileges, error);
}

json_object *gen_options_to_json(const struct gen_options *options)
{
    AUTO_STRBUF given = {0};

    gen_options_format(options, &given);
    if (!given.length) {
        return NULL;
    }
    json_object *object = json_new_object();
    json_set(object, "fit", json_new_string(fit_name(options->fit)));
    json_set(object, "runtime",
             json_new_string(runtime_names[options->runtime]));
    json_set(object, "assumeNoNewPrivileges",
             json_new_flag(options->no_new_privileges));
    return object;
}
