/* A seccomp program: running it, keying it and loading it. */
#pragma once

#include "core/base/error.h"
#include "core/syscall/table.h"

#include <linux/filter.h>

enum {
    FILTER_KEYED_LIMIT = 3,
    /* Leaves room for the key within the kernel's limit. */
    FILTER_LENGTH_LIMIT = BPF_MAXINSNS - 16,
};

struct filter {
    ARRAY(struct sock_filter) code;
    uint32_t flags; /* SECCOMP_FILTER_FLAG_ */
};

#define AUTO_FILTER CLEANUP(filter_done) struct filter

void filter_done(struct filter *filter);

void filter_emit(struct filter *filter, uint16_t operation, uint32_t constant);
void filter_emit_load(struct filter *filter, size_t offset);
/* Compares the accumulator, then skips one of the two counts. */
void filter_emit_test(struct filter *filter, uint16_t comparison,
                      uint32_t constant, size_t if_true, size_t if_false);
void filter_append(struct filter *filter, const struct filter *tail);

/* What the kernel would answer. Fails on an instruction that snug never emits.
 */
int filter_evaluate(const struct filter *filter, const struct call *call,
                    uint32_t *ret_action);

/* Also allows these native calls when their last two arguments are the key. */
void filter_add_key(struct filter *filter, const uint32_t *numbers,
                    size_t count, const uint64_t key[2]);

/* Confines the calling thread. Returns a negative errno. */
int filter_load(const struct filter *filter);
