#include "cli/rules.h"

#include "lib/access/notation.h"

#include <string.h>

int cli_parse_rules(const char *option, const strv *rules,
                    pattern_list *patterns, struct access_set *access,
                    struct error *error)
{
    array_each(rule, rules) {
        int result = strchr(*rule, ':')
                         ? access_parse(*rule, access, error)
                         : notation_parse(*rule, patterns, error);

        if (result < 0) {
            error_prefix(error, "%s '%s'", option, *rule);
            return result;
        }
    }
    access_set_sort(access);
    return 0;
}
