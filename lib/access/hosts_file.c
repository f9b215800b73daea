#include "lib/access/hosts_file.h"

#include "lib/util/file.h"

#include <string.h>

static void read_line(char *line, host_entries *entries)
{
    static const char blanks[] = " \t\r";
    char *rest = NULL;
    const char *word = strtok_r(strsep(&line, "#"), blanks, &rest);
    struct in6_addr address;

    if (!word || !address_parse(word, &address)) {
        return;
    }
    while ((word = strtok_r(NULL, blanks, &rest))) {
        AUTO_FREE char *name = host_normalise(word);

        if (name && !host_is_wildcard(name) && !host_is_address(name)) {
            *array_push(entries) =
                (struct host_entry){TAKE(name, NULL), address};
        }
    }
}

void hosts_file_read(host_entries *entries)
{
    AUTO_STRBUF content = {0};
    struct error ignored;

    if (file_read(HOSTS_FILE, &content, &ignored) == 0) {
        for (char *rest = content.data; rest;) {
            read_line(strsep(&rest, "\n"), entries);
        }
    }
}

void host_entries_done(host_entries *entries)
{
    array_each(entry, entries) {
        free(entry->name);
    }
    free(entries->items);
    *entries = (host_entries){0};
}
