#include "gen/access.h"

#include "core/base/file.h"

static void gather_denials(const struct gen_request *request, word_list *denied)
{
    array_each(input, &request->profiles) {
        array_each(denial, &input->access.denied) {
            if (!words_contain(&request->access_allowed, *denial)) {
                words_add(denied, *denial);
            }
        }
    }
    array_each(denial, &request->access_denied) {
        words_add(denied, *denial);
    }
    words_sort(denied);
}

static void add_spellings(const char *denial, const struct places *places,
                          word_list *spellings)
{
    AUTO_FREE char *expanded = access_expand(denial, places);

    if (!expanded || *access_target(expanded) != '/') {
        return;
    }
    AUTO_FREE char *path = access_decode(access_target(expanded));
    AUTO_FREE char *real = file_resolve(path, true);
    AUTO_FREE char *target = access_encode(real);
    AUTO_FREE char *resolved = access_make(access_kind(denial), target);
    const char *const forms[] = {expanded, resolved};

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        words_add(spellings, forms[i]);
        for (enum variable v = 0; v < VARIABLE_COUNT; v++) {
            struct places one = {0};

            one.paths[v] = places->paths[v];
            AUTO_FREE char *brief = access_abbreviate(forms[i], &one);
            words_add(spellings, brief);
            /* A variable's directory may itself lie in what is denied. */
            if (one.paths[v] &&
                access_path_within(one.paths[v], access_target(forms[i]))) {
                AUTO_FREE char *whole =
                    access_make(access_kind(denial), variable_names[v]);

                words_add(spellings, whole);
            }
        }
    }
}

/* A denial holds however a rule spells its path: with a variable or without,
 * and through a link or not. */
static void spell_denials(const struct gen_request *request,
                          const word_list *denied, word_list *spellings)
{
    AUTO_PLACES own = {0};

    if (denied->count && !request->trace.workloads.count) {
        places_find(&own, NULL);
    }
    array_each(denial, denied) {
        words_add(spellings, *denial);
        add_spellings(*denial, &own, spellings);
        array_each(workload, &request->trace.workloads) {
            add_spellings(*denial, &workload->places, spellings);
        }
    }
}

static void guard_home(const struct workload *workload, word_list *guarded)
{
    const char *home = workload->places.paths[VARIABLE_HOME];

    for (enum access_kind kind = 0; home && kind <= ACCESS_WRITE; kind++) {
        AUTO_FREE char *rule = access_make(kind, home);

        words_add(guarded, rule);
    }
}

static void warn_if_wide(const char *rule, notify_fn *warn)
{
    if (*access_target(rule) == '@') {
        warn("%s allows every abstract socket, since the kernel cannot tell "
             "them apart",
             rule);
    } else if (string_equal(rule, "write:/proc")) {
        warn("%s covers every process, and for root the kernel's settings",
             rule);
    } else if (string_equal(rule, "write:/dev/pts")) {
        warn("%s covers all of the user's terminals", rule);
    }
}

static bool is_granted_by_user(const struct gen_request *request,
                               const char *rule)
{
    bool granted = words_contain(&request->access_allowed, rule);

    array_each(input, &request->profiles) {
        granted |= words_contain(&input->access.rules, rule);
    }
    return granted;
}

static void add_learned(const struct gen_request *request,
                        const word_list *denied, struct access_rules *access)
{
    AUTO_WORDS learned = {0};
    AUTO_WORDS guarded = {0};

    words_append(&guarded, denied);
    array_each(workload, &request->trace.workloads) {
        if (workload->access) {
            guard_home(workload, &guarded);
            access_generalise(workload, denied, request->warn, &learned);
        } else {
            request->warn("workload '%s' was traced without --access, so its "
                          "files and ports are unknown",
                          workload->label);
        }
    }
    access_tidy(&learned, &guarded, true);
    array_each(rule, &learned) {
        if (!access_is_engine_socket(*rule)) {
            warn_if_wide(*rule, request->warn);
            *array_push(&access->rules) = string_copy(*rule);
        } else if (!is_granted_by_user(request, *rule)) {
            request->warn("A WORKLOAD REACHED A CONTAINER ENGINE'S SOCKET, "
                          "which gives control of the host. "
                          "It is left out; only --allow '%s' grants it",
                          *rule);
        }
    }
}

/* Landlock's rules only add, so nothing can be cut out of a directory. */
static int apply_denials(const word_list *denied, struct access_rules *access,
                         struct error *error)
{
    AUTO_WORDS given = TAKE(access->rules, (word_list){0});

    array_each(rule, &given) {
        if (access_is_denied(denied, *rule)) {
            continue;
        }
        array_each(denial, denied) {
            if (access_covers(*rule, *denial)) {
                error_describe(
                    error, 0,
                    "%s lies within %s, and the kernel cannot make exceptions",
                    *denial, *rule);
                error_advise(error,
                             "replace the wider rule with narrower ones");
                return -EINVAL;
            }
        }
        *array_push(&access->rules) = string_copy(*rule);
    }
    return 0;
}

int access_fit(const struct gen_request *request, struct profile *profile,
               struct error *error)
{
    struct access_rules *access = &profile->access;
    AUTO_WORDS denied = {0};

    array_each(workload, &request->trace.workloads) {
        access->enforced |= workload->access;
    }
    array_each(input, &request->profiles) {
        access->enforced |= input->access.enforced;
        words_append(&access->rules, &input->access.rules);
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
    gather_denials(request, &access->denied);
    spell_denials(request, &access->denied, &denied);
    add_learned(request, &denied, access);
    words_append(&access->rules, &request->access_allowed);
    TRY(apply_denials(&denied, access, error));
    access_tidy(&access->rules, &access->denied, false);
    if (access->rules.count > ACCESS_RULE_LIMIT) {
        error_describe(error, 0, "the workloads need more than %d file rules",
                       ACCESS_RULE_LIMIT);
        error_advise(error, "allow the directory that holds most of them");
        return -E2BIG;
    }
    return 0;
}
