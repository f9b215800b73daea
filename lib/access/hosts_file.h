/* What /etc/hosts says. */
#pragma once

#include "lib/access/hosts.h"

#define HOSTS_FILE "/etc/hosts"

struct host_entry {
    char *name; /* normalised */
    struct in6_addr address;
};

typedef ARRAY(struct host_entry) host_entries;

#define AUTO_HOST_ENTRIES CLEANUP(host_entries_done) host_entries

/* Appends an entry for each name, in the file's order. As for libc, a file that
 * cannot be read says nothing. */
void hosts_file_read(host_entries *entries);
void host_entries_done(host_entries *entries);
