/* The names that DNS gave a workload's addresses. */
#pragma once

#include "lib/access/hosts.h"
#include "lib/util/strv.h"

struct answers {
    struct lookup unfinished; /* a message, by socket */
    struct lookup names;      /* by address */
    size_t name_count;
    bool full;
};

/* Some of what a call received from a DNS server. */
struct answer_part {
    uint64_t socket; /* its inode */
    bool stream;     /* each message follows its length */
    bool last;       /* the call received no more */
    const void *bytes;
    size_t size;
};

/* Whatever is not a well-formed answer is passed over. */
void answers_take(struct answers *answers, const struct answer_part *part);
/* Each question whose answer held the address, or NULL. */
const strv *answers_find(const struct answers *answers,
                         const struct in6_addr *address);
void answers_done(struct answers *answers);
