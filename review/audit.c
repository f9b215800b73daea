#include "core/base/embed.h"
#include "core/profile/stanza.h"
#include "core/syscall/notation.h"
#include "review/access.h"
#include "review/dialects.h"
#include "review/grants.h"
#include "review/review.h"

EMBED(data_audit, "profiles/audit.rules");
EMBED(data_entry_points, "profiles/entry-points.rules");
extern const char data_audit[];
extern const char data_entry_points[];

const char *const level_names[LEVEL_COUNT] = {
    [LEVEL_LOW] = "low",
    [LEVEL_MEDIUM] = "medium",
    [LEVEL_HIGH] = "high",
};

struct inquiry {
    const struct policy *policy;
    struct word_set *evidence;
};

/* Whatever is too intricate to settle counts as open. */
static bool is_granted(const struct policy *policy,
                       const struct pattern *pattern, enum upper_bits upper)
{
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        AUTO_ARRAY pattern_list region = {0};
        struct error ignored;

        if (pattern->syscall->numbers[abi] != SYSCALL_ABSENT &&
            (grants_list(policy, abi, syscall_number(pattern->syscall, abi),
                         upper, &region, &ignored) < 0 ||
             grants_meet(&region, pattern))) {
            return true;
        }
    }
    return false;
}

static bool is_open(const struct pattern *pattern, const void *context)
{
    const struct inquiry *inquiry = context;
    AUTO_TEXT call = {0};

    if (!is_granted(inquiry->policy, pattern, UPPER_BITS_FREE)) {
        return false;
    }
    notation_format(pattern, &call);
    if (!is_granted(inquiry->policy, pattern, UPPER_BITS_CLEAR)) {
        text_add(&call, " by setting upper bits");
    }
    word_set_add(inquiry->evidence, call.data);
    return true;
}

static void gather_facts(const struct policy *policy, word_list *facts)
{
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (policy->abis & ABI_BIT(abi)) {
            words_add(facts, abi_names[abi]);
        }
    }
    if (action_permits(policy->default_action)) {
        words_add(facts, "default-allows");
    } else if (policy->default_action == SECCOMP_RET_KILL_THREAD) {
        words_add(facts, "kills-thread");
    }
}

static void add_access_facts(const access_fact_list *access, const char *id,
                             word_list *facts, struct word_set *evidence)
{
    array_each(fact, access) {
        words_add(facts, fact->name);
        if (fact->rule && string_equal(fact->name, id)) {
            word_set_add(evidence, fact->rule);
        }
    }
}

/* Returns a bit for each view in which the stanza applies. */
static unsigned judge(const struct subject *subject,
                      const access_fact_list *access,
                      const struct stanza *stanza, struct word_set *evidence)
{
    unsigned views = 0;

    for (enum policy_view view = 0; view < VIEW_COUNT; view++) {
        AUTO_WORDS facts = {0};
        AUTO_WORD_SET own = {0};
        const struct inquiry inquiry = {&subject->policies[view], &own};

        gather_facts(inquiry.policy, &facts);
        if (view == VIEW_SNUG) {
            add_access_facts(access, stanza->id, &facts, &own);
        }
        if (stanza_applies(stanza, &facts, is_open, &inquiry)) {
            views |= 1U << view;
            array_each(call, &own.list) {
                word_set_add(evidence, *call);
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
            AUTO_WORD_SET evidence = {0};
            unsigned views =
                string_equal(stanza->level ?: "", level_names[level])
                    ? judge(subject, access, stanza, &evidence)
                    : 0;

            if (views) {
                json_object *row =
                    page_add_row(rows, "id", stanza->id, "level", stanza->level,
                                 "finding", stanza->why);

                json_set(row, "through", json_new_words(&evidence.list));
                json_set(row, "where", subject_name_views(views));
                *highest = level > *highest ? level : *highest;
            }
        }
    }
    return 0;
}

static int add_entry_points(const struct subject *subject,
                            const access_fact_list *access, struct page *page,
                            struct error *error)
{
    static const struct column columns[] = {
        {"id", "CVE", COLUMN_PLAIN},
        {"entryPoint", "Entry point", COLUMN_PLAIN},
        {"snugRun", "snug run", COLUMN_STATUS},
        {"container", "Container", COLUMN_STATUS},
        {0},
    };
    static const struct table table = {
        "entryPoints", "Entry points of known kernel vulnerabilities", NULL,
        columns};
    json_object *rows = page_add_table(page, &table);
    size_t closed[VIEW_COUNT] = {0};
    AUTO_STANZAS stanzas = {0};

    TRY(stanzas_parse(data_entry_points, "entry points", &stanzas, error));
    array_each(stanza, &stanzas) {
        AUTO_WORD_SET evidence = {0};
        unsigned views = judge(subject, access, stanza, &evidence);
        const char *states[VIEW_COUNT];

        for (enum policy_view view = 0; view < VIEW_COUNT; view++) {
            states[view] = views & (1U << view) ? "open" : "closed";
            closed[view] += !(views & (1U << view));
        }
        json_set(page_add_row(rows, "id", stanza->id, "entryPoint", stanza->why,
                              "snugRun", states[VIEW_SNUG], "container",
                              states[VIEW_ENGINE]),
                 "through", json_new_words(&evidence.list));
    }
    page_note(
        page,
        "Entry point closed: %zu of %zu under snug run, and %zu in a "
        "container. "
        "That says nothing of other ways to the same bug, nor of other bugs.",
        closed[VIEW_SNUG], stanzas.count, closed[VIEW_ENGINE]);
    return 0;
}

int review_audit(const struct subject *subject, struct page *page,
                 int *ret_highest, struct error *error)
{
    AUTO_ARRAY access_fact_list access = {0};

    access_gather_facts(&subject->profile.access, &access);
    *ret_highest = -1;
    page_start(page, "snug-audit", "Audit of %s", subject->path);
    TRY(add_findings(subject, &access, page, ret_highest, error));
    dialects_add(subject, page, ret_highest);
    TRY(add_entry_points(subject, &access, page, error));
    json_set(
        page->document, "highest",
        json_new_string(*ret_highest < 0 ? NULL : level_names[*ret_highest]));
    return 0;
}
