#include "gen/access.h"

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
                        struct access_rules *access)
{
    AUTO_WORDS learned = {0};

    array_each(workload, &request->trace.workloads) {
        if (workload->access) {
            access_generalise(workload, &access->denied, request->warn,
                              &learned);
        } else {
            request->warn("workload '%s' was traced without --access, so its "
                          "files and ports are unknown",
                          workload->label);
        }
    }
    access_tidy(&learned, &access->denied, true);
    array_each(rule, &learned) {
        if (!access_is_engine_socket(*rule)) {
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
static int apply_denials(struct access_rules *access, struct error *error)
{
    AUTO_WORDS given = TAKE(access->rules, (word_list){0});

    array_each(rule, &given) {
        if (access_any_covers(&access->denied, *rule)) {
            continue;
        }
        array_each(denial, &access->denied) {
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
    add_learned(request, access);
    words_append(&access->rules, &request->access_allowed);
    TRY(apply_denials(access, error));
    access_tidy(&access->rules, &access->denied, false);
    if (access->rules.count > ACCESS_RULE_LIMIT) {
        error_describe(error, 0, "the workloads need more than %d file rules",
                       ACCESS_RULE_LIMIT);
        error_advise(error, "allow the directory that holds most of them");
        return -E2BIG;
    }
    return 0;
}
