#include "gen/summary.h"

#include "core/profile/refusals.h"
#include "core/profile/signals.h"
#include "core/profile/stanza.h"
#include "core/syscall/describe.h"
#include "core/syscall/notation.h"
#include "gen/data.h"

enum {
    NAMES_SHOWN = 8,
    LABELS_SHOWN = 3,
};

void summary_count(const struct profile *profile, struct text *out)
{
    size_t counts[ORIGIN_COUNT] = {0};
    AUTO_WORD_SET names = {0};
    const char *separator = ": ";

    for (enum origin origin = 0; origin < ORIGIN_COUNT; origin++) {
        array_each(rule, &profile->rules) {
            AUTO_TEXT name = {0};

            if (rule->origin == origin && action_permits(rule->action)) {
                describe_name(rule->pattern.syscall, rule->pattern.number,
                              &name);
                counts[origin] += word_set_add(&names, name.data);
            }
        }
    }
    text_add(out, "%zu syscall%s", names.list.count,
             string_plural(names.list.count));
    for (enum origin origin = 0; origin < ORIGIN_COUNT; origin++) {
        if (counts[origin]) {
            text_add(out, "%s%zu %s", separator, counts[origin],
                     origin_names[origin]);
            separator = ", ";
        }
    }
}

/* Lower is more worth a reader's attention. */
static int rank(const struct syscall *syscall)
{
    switch (syscall->class) {
    case CLASS_EXEC:
        return 0;
    case CLASS_PRIVILEGE:
    case CLASS_PROCESSES:
    case CLASS_FILE_CHANGES:
        return 2;
    default:
        return syscall->class == CLASS_FILES && syscall_filtered_count(syscall)
                   ? 1
                   : 3;
    }
}

size_t summary_container(const struct profile *profile, struct text *out)
{
    AUTO_WORDS calls = {0};

    for (int wanted = 0; wanted <= 3; wanted++) {
        array_each(rule, &profile->rules) {
            AUTO_TEXT call = {0};

            if (rule->origin == ORIGIN_RUNTIME && rule->pattern.syscall &&
                action_permits(rule->action) &&
                rank(rule->pattern.syscall) == wanted) {
                notation_format(&rule->pattern, &call);
                words_add(&calls, call.data);
            }
        }
    }
    words_join(&calls, NAMES_SHOWN - 2, out);
    return calls.count;
}

static bool is_flagged(const struct stanza *stanza, const struct rule *rule)
{
    bool flagged = false;

    array_each(pattern, &stanza->subjects) {
        flagged |= pattern_overlaps(pattern, &rule->pattern);
    }
    array_each(pattern, &stanza->unless.patterns) {
        flagged &= !pattern_covers(pattern, &rule->pattern);
    }
    return flagged && action_permits(rule->action) &&
           rule->origin != ORIGIN_RUNTIME;
}

static void warn_of(const struct gen_request *request,
                    const struct profile *profile, const struct stanza *stanza)
{
    AUTO_WORDS calls = {0};
    AUTO_ARRAY position_list uses = {0};
    AUTO_WORD_SET labels = {0};
    AUTO_TEXT words = {0};

    array_each(rule, &profile->rules) {
        AUTO_TEXT call = {0};

        if (is_flagged(stanza, rule)) {
            notation_format(&rule->pattern, &call);
            words_add(&calls, call.data);
            trace_find_uses(&request->trace, &rule->pattern, &uses);
        }
    }
    if (calls.count == 0) {
        return;
    }
    words_join(&calls, NAMES_SHOWN, &words);
    if (uses.count) {
        trace_name_users(&request->trace, &uses, &labels);
        text_add(&words, ", for workload%s ", string_plural(labels.list.count));
        words_join(&labels.list, LABELS_SHOWN, &words);
    }
    request->warn("%s: %s", stanza->why, words.data);
}

static void warn_of_denied_needs(const struct gen_request *request,
                                 const struct profile *profile)
{
    AUTO_WORDS calls = {0};
    AUTO_TEXT words = {0};

    array_each(need, &profile->rules) {
        const position_list *kin =
            syscall_index_find(&profile->index, &need->pattern);

        array_each(position, kin) {
            const struct rule *rule = &profile->rules.items[*position];
            AUTO_TEXT call = {0};

            if (need->origin == ORIGIN_RUNTIME &&
                action_permits(need->action) && rule->origin == ORIGIN_USER &&
                !action_permits(rule->action) &&
                pattern_overlaps(&need->pattern, &rule->pattern)) {
                notation_format(&need->pattern, &call);
                words_add(&calls, call.data);
            }
        }
    }
    if (calls.count) {
        words_join(&calls, NAMES_SHOWN, &words);
        request->warn(
            "a container cannot start without %s, so only snug run denies that",
            words.data);
    }
}

int summary_warn(const struct gen_request *request,
                 const struct profile *profile, struct error *error)
{
    AUTO_STANZAS stanzas = {0};

    TRY(stanzas_parse(data_warnings, "warnings", &stanzas, error));
    array_each(stanza, &stanzas) {
        warn_of(request, profile, stanza);
    }
    warn_of_denied_needs(request, profile);
    profile_warn_of_signals(profile, request->warn);
    TRY(refusals_warn(profile, request->warn, error));
    if (action_permits(profile->default_action)) {
        request->warn(
            "the profile only logs a call outside it, and so does not confine");
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (abi != profile->host && (profile->abis & ABI_BIT(abi))) {
            request->warn("every rule also applies to %s calls%s",
                          abi_names[abi],
                          abi == ABI_I386 ? ", where socketcall hides the "
                                            "arguments of socket calls"
                                          : "");
        }
    }
    return 0;
}
