/* The rules that --allow and --deny take. */
#include "core/syscall/notation.h"

#include "core/access/set.h"
#include "tests/fuzz/fuzz.h"

static void try_access(const char *word)
{
    struct error error = {0};
    AUTO_FREE char *rule = NULL;
    AUTO_FREE char *again = NULL;

    if (passed(access_parse(word, &rule, &error), &error)) {
        require(access_parse(rule, &again, &error) == 0 &&
                    string_equal(rule, again),
                "a rule's usual form stands for itself", rule);
        AUTO_ACCESS_SET set = access_set_of(&(word_list){&rule, 1});
        require(access_set_covers(&set, rule) &&
                    access_set_denies(&set, rule) &&
                    access_set_find_within(&set, rule),
                "a rule covers itself", rule);
    }
}

static void try_calls(const char *word)
{
    struct error error = {0};
    AUTO_ARRAY pattern_list patterns = {0};

    if (!passed(notation_parse(word, &patterns, &error), &error)) {
        return;
    }
    array_each(pattern, &patterns) {
        AUTO_TEXT shown = {0};

        notation_format(pattern, &shown);
        notation_ignore_other_flags(pattern);
        notation_format(pattern, &shown);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *word = memory_checked(strndup((const char *)data, size));

    /* The command line tells them apart in the same way. */
    if (strchr(word, ':')) {
        try_access(word);
    } else {
        try_calls(word);
    }
    return 0;
}
