#include "tracer/answers.h"

#include <arpa/nameser.h>
#include <string.h>

enum {
    NAME_LIMIT = 1 << 17
};

struct unfinished {
    uint64_t socket;
    struct strbuf bytes;
};

struct named {
    struct in6_addr address;
    strv names;
};

static int compare_sockets(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int compare_addresses(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct in6_addr));
}

static void add_name(struct answers *answers, const ns_rr *record,
                     const char *name)
{
    struct named probe = {.address.s6_addr = {[10] = 0xff, [11] = 0xff}};
    const size_t size = ns_rr_type(*record) == ns_t_a      ? NS_INADDRSZ
                        : ns_rr_type(*record) == ns_t_aaaa ? NS_IN6ADDRSZ
                                                           : 0;

    if (!size || ns_rr_rdlen(*record) != size) {
        return;
    }
    if (answers->name_count == NAME_LIMIT) {
        answers->full = true;
        return;
    }
    memcpy(probe.address.s6_addr + NS_IN6ADDRSZ - size, ns_rr_rdata(*record),
           size);
    struct named *named =
        lookup_add(&answers->names, &probe, sizeof probe, compare_addresses);
    if (named->names.count < HOST_RULE_LIMIT) {
        answers->name_count += strv_add(&named->names, name);
    } else {
        answers->full |= !strv_contains(&named->names, name);
    }
}

/* As for a stub resolver, every address in the answer section is the
 * question's, whichever aliases lead to it. */
static void read_message(struct answers *answers, const void *bytes,
                         size_t size)
{
    ns_msg message;
    ns_rr record;

    if (size < NS_HFIXEDSZ || ns_initparse(bytes, (int)size, &message) < 0 ||
        !ns_msg_getflag(message, ns_f_qr) ||
        ns_msg_getflag(message, ns_f_rcode) != ns_r_noerror ||
        ns_parserr(&message, ns_s_qd, 0, &record) < 0) {
        return;
    }
    AUTO_FREE char *name = host_normalise(ns_rr_name(record));
    if (!name || host_is_wildcard(name) || host_is_address(name)) {
        return;
    }
    for (int i = 0; ns_parserr(&message, ns_s_an, i, &record) == 0; i++) {
        add_name(answers, &record, name);
    }
}

/* Returns how many bytes the whole messages took. */
static size_t read_stream(struct answers *answers, const struct strbuf *stream)
{
    const unsigned char *bytes = (const unsigned char *)stream->data;
    size_t at = 0;

    while (at + NS_INT16SZ <= stream->length) {
        const size_t size = ns_get16(bytes + at);

        if (at + NS_INT16SZ + size > stream->length) {
            break;
        }
        read_message(answers, bytes + at + NS_INT16SZ, size);
        at += NS_INT16SZ + size;
    }
    return at;
}

void answers_take(struct answers *answers, const struct answer_part *part)
{
    const struct unfinished probe = {.socket = part->socket};
    struct unfinished *kept =
        lookup_add(&answers->unfinished, &probe, sizeof probe, compare_sockets);

    strbuf_add_bytes(&kept->bytes, part->bytes, part->size);
    if (!part->last) {
        return;
    }
    AUTO_STRBUF all = TAKE(kept->bytes, (struct strbuf){0});
    if (!part->stream) {
        read_message(answers, all.data, all.length);
        return;
    }
    const size_t used = read_stream(answers, &all);
    if (used < all.length) {
        strbuf_add_bytes(&kept->bytes, all.data + used, all.length - used);
    }
}

const strv *answers_find(const struct answers *answers,
                         const struct in6_addr *address)
{
    const struct named *named =
        lookup_find(&answers->names, address, compare_addresses);

    return named ? &named->names : NULL;
}

static void free_unfinished(void *record)
{
    strbuf_done(&((struct unfinished *)record)->bytes);
    free(record);
}

static void free_named(void *record)
{
    strv_done(&((struct named *)record)->names);
    free(record);
}

void answers_done(struct answers *answers)
{
    lookup_done(&answers->unfinished, free_unfinished);
    lookup_done(&answers->names, free_named);
}
