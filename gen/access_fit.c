#include "gen/access_fit.h"

#include "gen/denials.h"
#include "gen/generalise.h"
#include "gen/hosts_fit.h"
#include "lib/access/breadth.h"
#include "lib/access/margin.h"
#include "lib/access/notation.h"
#include "lib/access/ports.h"
#include "lib/access/resolve.h"
#include "lib/util/file.h"

#include <string.h>

enum {
    WARNINGS_OF_A_KIND = 8
};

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
    } else if (access_matches(rule, QUEUE_DIRECTORY)) {
        warn("%s covers all of the user's message queues, and " QUEUE_ADVICE,
             name);
    } else if (access_is_range(rule)) {
        warn("%s covers every port that the kernel may pick, at any address, "
             "since a workload used one that it had picked",
             name);
    }
}

/* The trace cannot tell how a server outside it came by its port. */
static void note_if_picked(const struct access_rule *rule,
                           struct port_range kernel,
                           const struct access_set *given, strv *picked)
{
    if (rule->kind == ACCESS_CONNECT && !access_is_range(rule) &&
        ports_hold(kernel, rule->ports.first) &&
        !access_set_covers(given, rule)) {
        *array_push(picked) = access_format(rule);
    }
}

/* Adds the home directory as each variable above it would spell it. */
static void guard_home(enum access_kind kind, const struct base_dirs *dirs,
                       struct access_set *guarded)
{
    const char *home = dirs->paths[BASE_HOME];

    *array_push(guarded) = access_of_path(kind, home);
    for (enum access_base base = 0; base < BASE_ROOT; base++) {
        const char *dir = dirs->paths[base];

        if (dir && dir[1] && path_within(home, dir)) {
            *array_push(guarded) =
                (struct access_rule){.kind = kind,
                                     .base = base,
                                     .path = string_copy(home + strlen(dir))};
        }
    }
}

/* The rules that the user gave must be there already, and sorted. */
static void add_learned(const struct gen_request *request,
                        const struct trace *trace,
                        const struct access_set *denied, bool limits_hosts,
                        struct access_set *rules)
{
    AUTO_ACCESS_SET given = TAKE(*rules, (struct access_set){0});
    AUTO_ACCESS_SET learned = {0};
    AUTO_ACCESS_SET guarded = {0};
    AUTO_STRV picked = {0};
    const struct port_range kernel = ports_of_kernel();

    access_set_append(&guarded, denied);
    array_each(workload, &trace->workloads) {
        const char *home = workload->dirs.paths[BASE_HOME];

        for (enum access_kind kind = 0; home && kind <= ACCESS_WRITE; kind++) {
            guard_home(kind, &workload->dirs, &guarded);
        }
        if (workload->access) {
            generalise_uses(workload, &given, denied, request->warn, &learned);
        } else if (trace != &request->events) {
            request->warn("workload '%s' was traced without --access, so its "
                          "files and ports are unknown",
                          workload->label);
        }
    }
    if (limits_hosts) {
        ports_drop(&learned);
    }
    access_set_sort(&guarded);
    generalise_siblings(&learned, &guarded);
    array_each(rule, &learned) {
        AUTO_FREE char *name = access_format(rule);

        if (!access_is_engine_socket(rule)) {
            warn_if_wide(rule, request->warn);
            note_if_picked(rule, kernel, &given, &picked);
            access_set_push(rules, rule);
        } else if (!access_set_has(&given, rule)) {
            request->warn("A WORKLOAD REACHED A CONTAINER ENGINE'S SOCKET, "
                          "which gives control of the host. "
                          "It is left out; only --allow '%s' grants it",
                          name);
        }
    }
    AUTO_FREE char *advice =
        string_format("; if it changes from run to run, allow the range %u-%u",
                      kernel.first, kernel.last);
    strv_notify(request->warn, "the kernel may have picked the port of ",
                &picked, WARNINGS_OF_A_KIND, advice);
    access_set_append(rules, &given);
}

static void add_margin(const struct gen_request *request,
                       const struct access_set *denied,
                       struct access_set *rules)
{
    const struct access_set none = {0};
    AUTO_ACCESS_SET margin = {0};

    array_each(workload, &request->trace.workloads) {
        if (workload->access) {
            access_add_margin(request->fit.exact ? &none : &workload->uses,
                              &margin);
        }
    }
    array_each(rule, &margin) {
        if (!access_set_find_within(denied, rule)) {
            access_set_push(rules, rule);
        }
    }
}

/* A right that one move needs may be a gain for the move before it. */
static void add_for_moves(const struct gen_request *request,
                          const struct trace *trace,
                          const struct access_set *denied,
                          struct access_set *rules)
{
    AUTO_STRSET warnings = {0};
    size_t before = 0;

    do {
        before = warnings.list.count;
        array_each(workload, &trace->workloads) {
            generalise_moves(workload, denied, rules, &warnings);
        }
    } while (warnings.list.count > before);
    array_each(warning, &warnings.list) {
        request->warn("%s", *warning);
    }
    access_set_reduce(rules);
}

/* snug run refuses a variable that holds the home directory. Where the user
 * asks for one that did so in the trace, the path itself is what they mean. */
static void pin_allowed(const struct gen_request *request,
                        struct access_set *rules)
{
    AUTO_ACCESS_SET pinned = {0};

    array_each(workload, &request->trace.workloads) {
        array_each(rule, &request->access_allowed) {
            if ((rule->base == BASE_PWD || rule->base == BASE_TMPDIR) &&
                access_holds_home(rule, &workload->dirs)) {
                *array_push(&pinned) = access_expand(rule, &workload->dirs);
            }
        }
    }
    access_set_sort(&pinned);
    array_each(rule, &pinned) {
        AUTO_FREE char *name = access_format(rule);

        request->warn("--allow grants %s, which holds all of the workload's "
                      "home directory",
                      name);
    }
    access_set_append(rules, &pinned);
    access_set_sort(rules);
}

/* Last, so that it shows which rules are owed to events alone. */
static int add_for_events(const struct gen_request *request,
                          const struct access_set *denied,
                          struct profile_access *access, struct error *error)
{
    AUTO_ACCESS_SET before = {0};
    AUTO_ACCESS_SET marked = {0};

    access_set_append(&before, &access->rules);
    add_learned(request, &request->events, denied, access->limits_hosts,
                &access->rules);
    TRY(denials_apply(denied, &access->rules, error));
    add_for_moves(request, &request->events, denied, &access->rules);
    array_each(input, &request->profiles) {
        access_set_append(&marked, &input->access.from_events);
    }
    access_set_sort(&marked);
    array_each(rule, &access->rules) {
        if (!access_set_has(&before, rule) || access_set_has(&marked, rule)) {
            access_set_push(&access->from_events, rule);
        }
    }
    return 0;
}

struct access_set access_fit_preview(const struct workload *workload,
                                     const struct access_set *denied)
{
    const struct gen_request quiet = {
        .trace.workloads = {(struct workload *)workload, 1},
        .warn = notify_nobody};
    AUTO_ACCESS_SET spellings = {0};
    struct access_set rules = {0};

    denials_spell(denied, &workload->dirs, &spellings);
    access_set_sort(&spellings);
    add_learned(&quiet, &quiet.trace, &spellings, false, &rules);
    return rules;
}

static bool has_access(const struct trace *trace)
{
    array_each(workload, &trace->workloads) {
        if (workload->access) {
            return true;
        }
    }
    return false;
}

/* The rules of --allow that Landlock is to enforce. Without file rules, one
 * that only lifts an exception must not bring them in. */
static void add_allowed(const struct gen_request *request,
                        struct profile_access *access)
{
    array_each(rule, &request->access_allowed) {
        bool lifts = false;

        array_each(input, &request->profiles) {
            lifts |= access_set_has(&input->access.exceptions, rule);
        }
        if (!rule->host && (access->enforced || !lifts)) {
            access_set_push(&access->rules, rule);
        }
    }
    if (!access->enforced && access->rules.count) {
        access->enforced = true;
        access_add_system(&access->rules);
        request->warn("no input has file rules, so the tool may now use only "
                      "what --allow names, and the system's programs and "
                      "libraries");
    }
}

static void add_inputs(const struct gen_request *request,
                       struct profile_access *access)
{
    AUTO_STRV dropped = {0};

    array_each(input, &request->profiles) {
        access->enforced |= input->access.enforced;
        array_each(rule, &input->access.rules) {
            if (rule->protocol && access->limits_hosts) {
                *array_push(&dropped) = access_format(rule);
            }
            access_set_push(&access->rules, rule);
        }
    }
    strv_sort(&dropped);
    strv_notify(request->warn, "host rules take the place of ", &dropped,
                WARNINGS_OF_A_KIND, "");
}

static int check_without_rules(const struct gen_request *request,
                               const struct profile_access *access,
                               struct error *error)
{
    bool needs_rules = has_access(&request->events);

    if (needs_rules && access->exceptions.count) {
        request->warn("events lift no exception; --allow of its path does");
        needs_rules = false;
    }
    array_each(denial, &request->access_denied) {
        needs_rules |=
            !access_can_be_excepted(denial) &&
            !(denial->kind == ACCESS_CONNECT && access->limits_hosts);
    }
    if (needs_rules) {
        error_describe(error, 0,
                       "no input has file or network rules to change");
        error_advise(error, "trace with --access first");
        return -EINVAL;
    }
    return 0;
}

static int fit_rules(const struct gen_request *request,
                     struct profile_access *access, struct error *error)
{
    AUTO_ACCESS_SET denied = {0};

    denials_spell_for(request, &access->denied, &denied);
    denials_spell_for(request, &access->exceptions, &denied);
    denials_warn_of_allowed(request, &denied);
    pin_allowed(request, &access->rules);
    add_learned(request, &request->trace, &denied, access->limits_hosts,
                &access->rules);
    add_margin(request, &denied, &access->rules);
    TRY(denials_apply(&denied, &access->rules, error));
    add_for_moves(request, &request->trace, &denied, &access->rules);
    TRY(add_for_events(request, &denied, access, error));
    if (access->limits_hosts) {
        ports_drop(&access->rules);
        ports_drop(&access->from_events);
    }
    if (access->rules.count > ACCESS_RULE_LIMIT) {
        error_describe(error, 0, "the workloads need more than %d file rules",
                       ACCESS_RULE_LIMIT);
        error_advise(error, "allow the directory that holds most of them");
        return -E2BIG;
    }
    return 0;
}

int access_fit(const struct gen_request *request, struct profile *profile,
               struct error *error)
{
    struct profile_access *access = &profile->access;

    denials_gather(request, access);
    TRY(hosts_fit(request, access, error));
    access->enforced = has_access(&request->trace);
    add_inputs(request, access);
    add_allowed(request, access);
    TRY(access->enforced ? fit_rules(request, access, error)
                         : check_without_rules(request, access, error));
    denials_add_exceptions(request, access);
    return 0;
}
