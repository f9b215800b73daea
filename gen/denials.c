#include "gen/denials.h"

#include "lib/access/hosts.h"
#include "lib/access/notation.h"
#include "lib/access/ports.h"
#include "lib/util/file.h"

enum {
    RULES_SHOWN = 8
};

static bool denies_host(const struct access_rule *denial,
                        const struct access_rule *rule)
{
    return rule->host && denial->kind == ACCESS_CONNECT &&
           denial->protocol == IPPROTO_TCP &&
           ports_hold(denial->ports, rule->ports.first) &&
           (!denial->host || host_covers(denial->host, rule->host));
}

const struct access_rule *denials_find_host(const struct access_set *denied,
                                            const struct access_rule *rule)
{
    array_each(denial, denied) {
        if (denies_host(denial, rule)) {
            return denial;
        }
    }
    return NULL;
}

/* A denial that stayed would take the allowed host out again in the next run.
 */
static void keep_unless_lifted(const struct gen_request *request,
                               const struct access_set *stored,
                               struct access_set *kept)
{
    array_each(denial, stored) {
        AUTO_FREE char *name = access_format(denial);
        bool lifted = access_set_has(&request->access_allowed, denial);

        array_each(allowed, &request->access_allowed) {
            if (!lifted && denies_host(denial, allowed)) {
                request->warn("--allow lifts the whole denial of %s", name);
                lifted = true;
            }
        }
        if (!lifted) {
            access_set_push(kept, denial);
        }
    }
    access_set_sort(kept);
}

void denials_gather(const struct gen_request *request,
                    struct profile_access *access)
{
    struct access_set *denied = &access->denied;

    array_each(input, &request->profiles) {
        keep_unless_lifted(request, &input->access.denied, denied);
        keep_unless_lifted(request, &input->access.exceptions,
                           &access->exceptions);
    }
    array_each(allowed, &request->access_allowed) {
        if (allowed->protocol && access_set_covers(denied, allowed)) {
            ports_cut(denied, allowed);
        }
    }
    access_set_append(denied, &request->access_denied);
    access_set_sort(denied);
}

/* Adds the denial of an absolute path as each variable would spell it. */
static void add_spellings(enum access_kind kind, const char *path,
                          const struct base_dirs *dirs,
                          struct access_set *spellings)
{
    AUTO_ACCESS denial = access_of_path(kind, path);

    access_set_push(spellings, &denial);
    for (enum access_base base = 0; base < BASE_ROOT; base++) {
        struct base_dirs one = {0};

        one.paths[base] = dirs->paths[base];
        *array_push(spellings) = access_abbreviate(&denial, &one);
        /* A variable's directory may itself lie in what is denied. */
        if (one.paths[base] && path_within(one.paths[base], path)) {
            *array_push(spellings) = (struct access_rule){
                .kind = kind, .base = base, .path = string_copy("")};
        }
    }
}

void denials_spell(const struct access_set *denied,
                   const struct base_dirs *dirs, struct access_set *spellings)
{
    array_each(denial, denied) {
        AUTO_FREE char *path = access_path(denial, dirs);
        AUTO_FREE char *real = path ? file_resolve(path, true) : NULL;

        access_set_push(spellings, denial);
        if (path) {
            add_spellings(denial->kind, path, dirs, spellings);
            add_spellings(denial->kind, real, dirs, spellings);
        }
    }
}

void denials_spell_for(const struct gen_request *request,
                       const struct access_set *denied,
                       struct access_set *spellings)
{
    AUTO_BASE_DIRS own = {0};

    array_each(workload, &request->trace.workloads) {
        denials_spell(denied, &workload->dirs, spellings);
    }
    array_each(workload, &request->events.workloads) {
        denials_spell(denied, &workload->dirs, spellings);
    }
    bool has_dirs = false;
    array_each(workload, &request->trace.workloads) {
        has_dirs |= workload->access;
    }
    if (denied->count && !has_dirs) {
        base_dirs_find(&own, NULL);
        denials_spell(denied, &own, spellings);
    }
    access_set_sort(spellings);
}

void denials_warn_of_allowed(const struct gen_request *request,
                             const struct access_set *spellings)
{
    AUTO_STRV lost = {0};

    array_each(rule, &request->access_allowed) {
        if (!rule->protocol && access_set_denies(spellings, rule)) {
            *array_push(&lost) = access_format(rule);
        }
    }
    strv_notify(request->warn, "a denial outranks --allow ", &lost, RULES_SHOWN,
                "; only --allow of the denied path, as it is written, lifts "
                "one");
}

const struct access_rule *denials_find_firm(const struct access_set *denied,
                                            const struct access_rule *rule)
{
    array_each(denial, denied) {
        if (!access_can_be_excepted(denial) &&
            access_set_find_within(&(struct access_set){denial, 1}, rule)) {
            return denial;
        }
    }
    return NULL;
}

int denials_fail_within(const struct access_rule *denial,
                        const struct access_rule *rule, struct error *error)
{
    AUTO_FREE char *inner = access_format(denial);
    AUTO_FREE char *outer = access_format(rule);

    error_describe(error, 0,
                   "%s lies within %s, and only read: and write: can be "
                   "exceptions",
                   inner, outer);
    error_advise(error, "give gen the traces instead of the profile, or "
                        "replace the wider rule with narrower ones");
    return -EINVAL;
}

int denials_apply(const struct access_set *denied, struct access_set *rules,
                  struct error *error)
{
    array_each(denial, denied) {
        if (denial->protocol) {
            ports_cut(rules, denial);
        }
    }
    AUTO_ACCESS_SET all = TAKE(*rules, (struct access_set){0});
    array_each(rule, &all) {
        const struct access_rule *denial = denials_find_firm(denied, rule);

        if (access_set_denies(denied, rule)) {
            continue;
        }
        if (denial) {
            return denials_fail_within(denial, rule, error);
        }
        access_set_push(rules, rule);
    }
    access_set_reduce(rules);
    return 0;
}

static bool is_granted(const struct gen_request *request,
                       const struct profile_access *access,
                       struct access_rule *denial)
{
    AUTO_ACCESS_SET spellings = {0};
    /* Elsewhere $PWD may hold it, and beside host rules a cover is free. */
    bool granted = !access->enforced || access->limits_hosts;

    denials_spell_for(request, &(struct access_set){denial, 1}, &spellings);
    array_each(rule, &access->rules) {
        granted = granted || access_set_find_within(&spellings, rule);
    }
    return granted;
}

void denials_add_exceptions(const struct gen_request *request,
                            struct profile_access *access)
{
    AUTO_ACCESS_SET added = {0};
    AUTO_STRV names = {0};

    array_each(denial, &access->denied) {
        if (access_can_be_excepted(denial) &&
            !access_set_denies(&access->exceptions, denial) &&
            is_granted(request, access, denial)) {
            access_set_push(&added, denial);
            *array_push(&names) = access_format(denial);
        }
    }
    access_set_append(&access->exceptions, &added);
    access_set_sort(&access->exceptions);
    strv_notify(request->warn, "the profile makes an exception of ", &names,
                RULES_SHOWN,
                "; that needs user namespaces, and snug run refuses to start "
                "unless the path exists");
}
