#include "lib/profile/stanza.h"

#include "lib/syscall/notation.h"

#include <string.h>

static void trigger_done(struct trigger *trigger)
{
    strv_done(&trigger->facts);
    free(trigger->patterns.items);
}

void stanzas_done(stanza_list *stanzas)
{
    array_each(stanza, stanzas) {
        array_each(trigger, &stanza->when) {
            trigger_done(trigger);
        }
        array_each(group, &stanza->equivalents) {
            free(group->items);
        }
        free(stanza->equivalents.items);
        trigger_done(&stanza->unless);
        free(stanza->when.items);
        free(stanza->subjects.items);
        free(stanza->why);
        free(stanza->id);
        free(stanza->level);
    }
    free(stanzas->items);
    *stanzas = (stanza_list){0};
}

static int parse_trigger(char *list, struct trigger *trigger,
                         struct error *error)
{
    while (list && *list == '%') {
        strv_add(&trigger->facts, strsep(&list, " ") + 1);
    }
    return list ? notation_parse_list(list, &trigger->patterns, error) : 0;
}

/* The key of a field that lists calls: "allow", or "refuse ENOSYS". */
static int parse_verb(const char *key, struct stanza *stanza,
                      struct error *error)
{
    static const struct {
        const char *word;
        enum reach reach;
        bool takes_errno;
    } verbs[] = {
        {"allow", REACH_CAPABILITY, false},
        {"refuse ", REACH_CAPABILITY, true},
        {"flag", REACH_CAPABILITY, false},
        {"harmless", REACH_HARMLESS, false},
        {"optional ", REACH_OPTIONAL, true},
        {"sibling", REACH_SIBLING, false},
        {"capability", REACH_CAPABILITY, false},
    };

    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (!string_starts(key, verbs[i].word)) {
            continue;
        }
        const char *rest = key + strlen(verbs[i].word);
        if (verbs[i].takes_errno ? errno_by_name(rest) != 0 : !*rest) {
            stanza->reach = verbs[i].reach;
            stanza->action =
                *rest ? ACTION_ERRNO(errno_by_name(rest)) : SECCOMP_RET_ALLOW;
            return 0;
        }
    }
    return error_set(error, EINVAL, "unknown field '%s'", key);
}

static int parse_field(char *field, stanza_list *stanzas, struct error *error)
{
    char *value = field;
    const char *key = strsep(&value, ":");

    if (value && string_equal(key, "why")) {
        array_push(stanzas)->why = string_copy(value + strspn(value, " "));
        return 0;
    }
    if (!value || stanzas->count == 0) {
        return error_set(error, EINVAL, "expected 'why:'");
    }
    struct stanza *stanza = &stanzas->items[stanzas->count - 1];
    value += strspn(value, " ");
    if (string_equal(key, "id") || string_equal(key, "level")) {
        char **slot = *key == 'i' ? &stanza->id : &stanza->level;

        free(*slot);
        *slot = string_copy(value);
        return 0;
    }
    if (string_equal(key, "when")) {
        return parse_trigger(value, array_push(&stanza->when), error);
    }
    if (string_equal(key, "unless")) {
        return parse_trigger(value, &stanza->unless, error);
    }
    if (string_equal(key, "same")) {
        return notation_parse_list(value, array_push(&stanza->equivalents),
                                   error);
    }
    TRY(parse_verb(key, stanza, error));
    return notation_parse_list(value, &stanza->subjects, error);
}

int stanzas_parse(const char *content, const char *name, stanza_list *stanzas,
                  struct error *error)
{
    AUTO_FREE char *copy = string_copy(content);
    AUTO_STRBUF field = {0};
    size_t number = 0;

    for (char *rest = copy; rest;) {
        const char *line = strsep(&rest, "\n");

        number++;
        if (*line && *line != '#') {
            strbuf_separate(&field, " ");
            strbuf_add(&field, "%s", line + strspn(line, " "));
        }
        if (field.length && (!rest || *rest != ' ')) {
            AUTO_FREE char *whole = strbuf_take(&field);
            int result = parse_field(whole, stanzas, error);

            if (result < 0) {
                error_prefix(error, "%s: line %zu", name, number);
                return result;
            }
        }
    }
    return 0;
}

static bool holds(const struct trigger *trigger, const strv *facts,
                  stanza_test_fn *test, const void *context)
{
    bool some = false;

    array_each(fact, &trigger->facts) {
        some |= strv_contains(facts, *fact);
    }
    array_each(pattern, &trigger->patterns) {
        some |= test(pattern, context);
    }
    return some;
}

bool stanza_applies(const struct stanza *stanza, const strv *facts,
                    stanza_test_fn *test, const void *context)
{
    array_each(trigger, &stanza->when) {
        if (!holds(trigger, facts, test, context)) {
            return false;
        }
    }
    return !holds(&stanza->unless, facts, test, context);
}
