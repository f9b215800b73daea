#include "lib/access/notation.h"
#include "lib/profile/stanza.h"
#include "lib/syscall/notation.h"
#include "lib/util/embed.h"
#include "review/access_rules.h"
#include "review/engines.h"
#include "review/grants.h"
#include "review/review.h"

EMBED(data_audit, "rules/audit.rules");
EMBED(data_entry_points, "rules/entry-points.rules");

const char *const level_names[LEVEL_COUNT] = {
    [LEVEL_LOW] = "low",
    [LEVEL_MEDIUM] = "medium",
    [LEVEL_HIGH] = "high",
};

struct inquiry {
    const struct plan *plan;
    struct strset *evidence;
};

static bool is_open(const struct pattern *pattern, const void *context)
{
    const struct inquiry *inquiry = context;
    AUTO_STRBUF call = {0};

    if (!grants_include(inquiry->plan, pattern, UPPER_BITS_FREE)) {
        return false;
    }
    notation_format(pattern, &call);
    if (!grants_include(inquiry->plan, pattern, UPPER_BITS_CLEAR)) {
        strbuf_add(&call, " by setting upper bits");
    }
    strset_add(inquiry->evidence, call.data);
    return true;
}

static void gather_facts(const struct policy *policy, strv *facts)
{
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (policy->abis & ABI_BIT(abi)) {
            strv_add(facts, abi_names[abi]);
        }
    }
    if (action_permits(policy->default_action)) {
        strv_add(facts, "default-allows");
    } else if (policy->default_action == SECCOMP_RET_KILL_THREAD) {
        strv_add(facts, "kills-thread");
    }
}

static void add_access_facts(const access_fact_list *access, const char *id,
                             strv *facts, struct strset *evidence)
{
    array_each(fact, access) {
        strv_add(facts, fact->name);
        if (fact->rule && string_equal(fact->name, id)) {
            AUTO_FREE char *rule = access_format(fact->rule);

            strset_add(evidence, rule);
        }
    }
}

/* Returns a bit for each view in which the stanza applies. */
static unsigned judge(const struct subject *subject,
                      const access_fact_list *access,
                      const struct stanza *stanza, struct strset *evidence)
{
    const unsigned count =
        subject->profile.serving ? VIEW_COUNT : ENFORCER_COUNT;
    unsigned views = 0;

    for (unsigned view = 0; view < count; view++) {
        AUTO_STRV facts = {0};
        AUTO_STRSET own = {0};
        const struct inquiry inquiry = {subject_view(subject, view), &own};

        gather_facts(plan_policy(inquiry.plan), &facts);
        if (view != ENFORCER_ENGINE) {
            add_access_facts(access, stanza->id, &facts, &own);
        }
        if (stanza_applies(stanza, &facts, is_open, &inquiry)) {
            views |= 1U << view;
            array_each(call, &own.list) {
                strset_add(evidence, *call);
            }
        }
    }
    return views;
}

static int add_findings(const struct subject *subject,
                        const access_fact_list *access, struct page *page,
                        int *highest, struct error *error)
{
    static const struct column columns[] = {
        {"level", "Level", COLUMN_STATUS},
        {"finding", "Finding", COLUMN_PLAIN},
        {"through", "Through", COLUMN_PLAIN},
        {"where", "Where", COLUMN_LINES},
        {0},
    };
    static const struct table table = {"findings", "What is left open",
                                       "Nothing of note is left open.",
                                       columns};
    json_object *rows = page_add_table(page, &table);
    AUTO_STANZAS stanzas = {0};

    TRY(stanzas_parse(data_audit, "audit", &stanzas, error));
    for (int level = LEVEL_COUNT - 1; level >= 0; level--) {
        array_each(stanza, &stanzas) {
            AUTO_STRSET evidence = {0};
            unsigned enforcers =
                string_equal(stanza->level ?: "", level_names[level])
                    ? judge(subject, access, stanza, &evidence)
                    : 0;

            if (enforcers) {
                json_object *row =
                    page_add_row(rows, "id", stanza->id, "level", stanza->level,
                                 "finding", stanza->why);

                json_set(row, "through", json_new_strv(&evidence.list));
                json_set(row, "where", subject_name_enforcers(enforcers));
                *highest = level > *highest ? level : *highest;
            }
        }
    }
    return 0;
}

static const struct table *choose_entry_table(const struct subject *subject)
{
    static const char title[] = "Entry points of known kernel vulnerabilities";
    static const struct column columns[][PAGE_COLUMN_LIMIT] = {
        {{"id", "CVE", COLUMN_PLAIN},
         {"entryPoint", "Entry point", COLUMN_PLAIN},
         {"snugRun", "snug run", COLUMN_STATUS},
         {"container", "Container", COLUMN_STATUS}},
        {{"id", "CVE", COLUMN_PLAIN},
         {"entryPoint", "Entry point", COLUMN_PLAIN},
         {"snugRun", "Start-up", COLUMN_STATUS},
         {"serving", "Serving", COLUMN_STATUS},
         {"container", "Container", COLUMN_STATUS}},
    };
    static const struct table tables[] = {
        {"entryPoints", title, NULL, columns[0]},
        {"entryPoints", title, NULL, columns[1]}};

    return &tables[subject->profile.serving != NULL];
}

static int add_entry_points(const struct subject *subject,
                            const access_fact_list *access, struct page *page,
                            struct error *error)
{
    json_object *rows = page_add_table(page, choose_entry_table(subject));
    size_t closed[VIEW_COUNT] = {0};
    AUTO_STANZAS stanzas = {0};

    TRY(stanzas_parse(data_entry_points, "entry points", &stanzas, error));
    array_each(stanza, &stanzas) {
        AUTO_STRSET evidence = {0};
        unsigned views = judge(subject, access, stanza, &evidence);
        const char *states[VIEW_COUNT];

        for (unsigned view = 0; view < VIEW_COUNT; view++) {
            states[view] = views & (1U << view) ? "open" : "closed";
            closed[view] += !(views & (1U << view));
        }
        json_object *row = page_add_row(
            rows, "id", stanza->id, "entryPoint", stanza->why, "snugRun",
            states[ENFORCER_SNUG], "container", states[ENFORCER_ENGINE]);
        if (subject->profile.serving) {
            json_set(row, "serving", json_new_string(states[VIEW_SERVING]));
        }
        json_set(row, "through", json_new_strv(&evidence.list));
    }
    page_note(
        page,
        "Entry point closed: %zu of %zu under snug run, and %zu in a "
        "container. "
        "That says nothing of other ways to the same bug, nor of other bugs.",
        closed[ENFORCER_SNUG], stanzas.count, closed[ENFORCER_ENGINE]);
    if (subject->profile.serving) {
        page_note(page, "While serving under snug run, %zu are closed.",
                  closed[VIEW_SERVING]);
    }
    return 0;
}

int review_audit(const struct subject *subject, struct page *page,
                 int *ret_highest, struct error *error)
{
    AUTO_ARRAY access_fact_list access = {0};

    access_rules_gather_facts(&subject->plans[ENFORCER_SNUG], &access);
    *ret_highest = -1;
    page_start(page, "snug-audit", "Audit of %s", subject->path);
    TRY(add_findings(subject, &access, page, ret_highest, error));
    engines_add_differences(subject, page, ret_highest);
    TRY(add_entry_points(subject, &access, page, error));
    json_set(
        page->document, "highest",
        json_new_string(*ret_highest < 0 ? NULL : level_names[*ret_highest]));
    return 0;
}
