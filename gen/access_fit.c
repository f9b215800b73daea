#include "gen/access_fit.h"

#include "gen/generalise.h"
#include "lib/access/notation.h"
#include "lib/util/file.h"

static void gather_denials(const struct gen_request *request,
                           struct access_set *denied)
{
    array_each(input, &request->profiles) {
        array_each(denial, &input->access.denied) {
            if (!access_set_has(&request->access_allowed, denial)) {
                access_set_push(denied, denial);
            }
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

/* A denial holds however a rule spells its path: with a variable or without,
 * and through a link or not. */
static void spell_denials(const struct access_set *denied,
                          const struct base_dirs *dirs,
                          struct access_set *spellings)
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

static void warn_if_wide(const struct access_rule *rule, notify_fn *warn)
{
    AUTO_FREE char *name = access_format(rule);

    if (rule->base == BASE_ABSTRACT) {
        warn("%s allows every abstract socket, since the kernel cannot tell "
             "them apart",
             name);
    } else if (string_equal(name, "write:/proc")) {
        warn("%s covers every process, and for root the kernel's settings",
             name);
    } else if (string_equal(name, "write:/dev/pts")) {
        warn("%s covers all of the user's terminals", name);
    }
}

/* The rules that the user gave must be there already, and sorted. */
static void add_learned(const struct gen_request *request,
                        const struct access_set *denied,
                        struct access_set *rules)
{
    AUTO_ACCESS_SET given = TAKE(*rules, (struct access_set){0});
    AUTO_ACCESS_SET learned = {0};
    AUTO_ACCESS_SET guarded = {0};

    access_set_append(&guarded, denied);
    array_each(workload, &request->trace.workloads) {
        const char *home = workload->dirs.paths[BASE_HOME];

        for (enum access_kind kind = 0; home && kind <= ACCESS_WRITE; kind++) {
            *array_push(&guarded) = access_of_path(kind, home);
        }
        if (workload->access) {
            generalise_uses(workload, denied, request->warn, &learned);
        } else {
            request->warn("workload '%s' was traced without --access, so its "
                          "files and ports are unknown",
                          workload->label);
        }
    }
    access_set_sort(&guarded);
    generalise_siblings(&learned, &guarded);
    array_each(rule, &learned) {
        AUTO_FREE char *name = access_format(rule);

        if (!access_is_engine_socket(rule)) {
            warn_if_wide(rule, request->warn);
            access_set_push(rules, rule);
        } else if (!access_set_has(&given, rule)) {
            request->warn("A WORKLOAD REACHED A CONTAINER ENGINE'S SOCKET, "
                          "which gives control of the host. "
                          "It is left out; only --allow '%s' grants it",
                          name);
        }
    }
    access_set_append(rules, &given);
}

/* Landlock's rules only add, so nothing can be cut out of a directory. */
static int apply_denials(const struct access_set *denied,
                         struct access_set *rules, struct error *error)
{
    AUTO_ACCESS_SET all = TAKE(*rules, (struct access_set){0});

    array_each(rule, &all) {
        const struct access_rule *denial = access_set_find_within(denied, rule);

        if (access_set_denies(denied, rule)) {
            continue;
        }
        if (denial) {
            AUTO_FREE char *inner = access_format(denial);
            AUTO_FREE char *outer = access_format(rule);

            error_describe(
                error, 0,
                "%s lies within %s, and the kernel cannot make exceptions",
                inner, outer);
            error_advise(error,
                         "give gen the traces instead of the profile, or "
                         "replace the wider rule with narrower ones");
            return -EINVAL;
        }
        access_set_push(rules, rule);
    }
    access_set_reduce(rules);
    return 0;
}

int access_fit(const struct gen_request *request, struct profile *profile,
               struct error *error)
{
    struct profile_access *access = &profile->access;
    AUTO_ACCESS_SET denied = {0};
    AUTO_BASE_DIRS own = {0};

    gather_denials(request, &access->denied);
    array_each(workload, &request->trace.workloads) {
        access->enforced |= workload->access;
        spell_denials(&access->denied, &workload->dirs, &denied);
    }
    if (access->denied.count && !request->trace.workloads.count) {
        base_dirs_find(&own, NULL);
        spell_denials(&access->denied, &own, &denied);
    }
    access_set_sort(&denied);
    array_each(input, &request->profiles) {
        access->enforced |= input->access.enforced;
        access_set_append(&access->rules, &input->access.rules);
    }
    if (!access->enforced &&
        (request->access_allowed.count || request->access_denied.count)) {
        error_describe(error, 0,
                       "no input has file or network rules to change");
        error_advise(error, "trace with --access first");
        return -EINVAL;
    }
    if (!access->enforced) {
        return 0;
    }
    access_set_append(&access->rules, &request->access_allowed);
    access_set_sort(&access->rules);
    add_learned(request, &denied, &access->rules);
    TRY(apply_denials(&denied, &access->rules, error));
    if (access->rules.count > ACCESS_RULE_LIMIT) {
        error_describe(error, 0, "the workloads need more than %d file rules",
                       ACCESS_RULE_LIMIT);
        error_advise(error, "allow the directory that holds most of them");
        return -E2BIG;
    }
    return 0;
}
