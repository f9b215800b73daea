/* The rules that --allow and --deny take. */
#include "lib/syscall/notation.h"

#include "lib/access/hosts.h"
#include "lib/access/notation.h"
#include "tests/fuzz/fuzz.h"

static void try_access(const char *word)
{
    struct error error = {0};
    AUTO_ACCESS_SET set = {0};
    AUTO_ACCESS_SET again = {0};

    if (passed(access_parse(word, &set, &error), &error)) {
        const struct access_rule *rule = set.items;
        AUTO_FREE char *written = access_format(rule);

        require(access_parse(written, &again, &error) == 0 &&
                    access_compare(rule, again.items) == 0,
                "a rule's usual form stands for itself", written);
        require(rule->host ? !!hosts_find(&set, rule->host, rule->ports.first)
                           : access_set_covers(&set, rule) &&
                                 access_set_denies(&set, rule) &&
                                 access_set_find_within(&set, rule),
                "a rule covers itself", written);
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
        AUTO_STRBUF shown = {0};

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
