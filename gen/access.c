#include "gen/access.h"

#include "core/base/file.h"

static void gather_denials(const struct gen_request *request, word_list *denied)
{
    array_each(input, &request->profiles) {
        array_each(denial, &input->access.denied) {
            if (!words_contain(&request->access_allowed, *denial)) {
                words_push(denied, *denial);
            }
        }
    }
    words_append(denied, &request->access_denied);
    words_sort(denied);
}

static void add_spellings(const char *denial, const struct places *places,
                          struct word_set *spellings)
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
        word_set_add(spellings, forms[i]);
        for (enum variable v = 0; v < VARIABLE_COUNT; v++) {
            struct places one = {0};

            one.paths[v] = places->paths[v];
            AUTO_FREE char *brief = access_abbreviate(forms[i], &one);
            word_set_add(spellings, brief);
            /* A variable's directory may itself lie in what is denied. */
            if (one.paths[v] &&
                access_path_within(one.paths[v], access_target(forms[i]))) {
                AUTO_FREE char *whole =
                    access_make(access_kind(denial), variable_names[v]);

                word_set_add(spellings, whole);
            }
        }
    }
}

/* A denial holds however a rule spells its path: with a variable or without,
 * and through a link or not. */
static void spell_denials(const struct gen_request *request,
                          const word_list *denied, struct word_set *spellings)
{
    AUTO_PLACES own = {0};

    if (denied->count && !request->trace.workloads.count) {
        places_find(&own, NULL);
    }
    array_each(denial, denied) {
        word_set_add(spellings, *denial);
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

        words_push(guarded, rule);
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
                        const struct access_set *denied,
                        struct access_rules *access)
{
    AUTO_WORDS found = {0};
    AUTO_WORDS kept_out = {0};

    words_append(&kept_out, &denied->sorted);
    array_each(workload, &request->trace.workloads) {
        if (workload->access) {
            guard_home(workload, &kept_out);
            access_generalise(workload, denied, request->warn, &found);
        } else {
            request->warn("workload '%s' was traced without --access, so its "
                          "files and ports are unknown",
                          workload->label);
        }
    }
    AUTO_ACCESS_SET learned = access_set_of(&found);
    AUTO_ACCESS_SET guarded = access_set_of(&kept_out);
    access_merge_siblings(&learned, &guarded);
    array_each(rule, &learned.sorted) {
        if (!access_is_engine_socket(*rule)) {
            warn_if_wide(*rule, request->warn);
            words_push(&access->rules, *rule);
        } else if (!is_granted_by_user(request, *rule)) {
            request->warn("A WORKLOAD REACHED A CONTAINER ENGINE'S SOCKET, "
                          "which gives control of the host. "
                          "It is left out; only --allow '%s' grants it",
                          *rule);
        }
    }
}

/* Landlock's rules only add, so nothing can be cut out of a directory. */
static int apply_denials(const struct access_set *denied,
                         struct access_rules *access, struct error *error)
{
    AUTO_WORDS kept = {0};

    array_each(rule, &access->rules) {
        const char *denial = access_set_find_within(denied, *rule);

        if (access_set_denies(denied, *rule)) {
            continue;
        }
        if (denial) {
            error_describe(
                error, 0,
                "%s lies within %s, and the kernel cannot make exceptions",
                denial, *rule);
            error_advise(error,
                         "give gen the traces instead of the profile, or "
                         "replace the wider rule with narrower ones");
            return -EINVAL;
        }
        words_push(&kept, *rule);
    }
    struct access_set rules = access_set_of(&kept);
    access_set_reduce(&rules);
    words_done(&access->rules);
    access->rules = rules.sorted;
    return 0;
}

int access_fit(const struct gen_request *request, struct profile *profile,
               struct error *error)
{
    struct access_rules *access = &profile->access;
    AUTO_WORD_SET spellings = {0};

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
    spell_denials(request, &access->denied, &spellings);
    AUTO_ACCESS_SET denied = access_set_of(&spellings.list);
    add_learned(request, &denied, access);
    words_append(&access->rules, &request->access_allowed);
    TRY(apply_denials(&denied, access, error));
    if (access->rules.count > ACCESS_RULE_LIMIT) {
        error_describe(error, 0, "the workloads need more than %d file rules",
                       ACCESS_RULE_LIMIT);
        error_advise(error, "allow the directory that holds most of them");
        return -E2BIG;
    }
    return 0;
}
