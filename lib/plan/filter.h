/* A seccomp program: running it, keying it and loading it. */
#pragma once

#include "lib/syscall/table.h"
#include "lib/util/error.h"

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
/* A conditional jump. The last two say how many instructions to skip. */
void filter_emit_test(struct filter *filter, uint16_t comparison,
                      uint32_t constant, size_t if_true, size_t if_false);
void filter_append(struct filter *filter, const struct filter *tail);

/* What the kernel would answer, for the instructions that snug emits. */
int filter_evaluate(const struct filter *filter, const struct call *call,
                    uint32_t *ret_action);

/* The same, with what the answer depended on. A run may be used again for a
 * call that differs only in arguments, and then skips the number's search. */
struct filter_run {
    size_t start;   /* its first load of an argument, or else its last load */
    unsigned words; /* a bit for each word of seccomp_data that was read */
    uint32_t action;
};
int filter_run(const struct filter *filter, const struct call *call,
               struct filter_run *run);
/* The bits of an argument that the run read. */
uint64_t filter_run_bits(const struct filter_run *run, size_t index);

/* Also allows these native calls when their last two arguments are the key. */
void filter_add_key(struct filter *filter, const uint32_t *numbers,
                    size_t count, const uint64_t key[2]);

/* A thread without CAP_SYS_ADMIN must call this before it loads a filter. */
int filter_set_no_new_privs(struct error *error);
/* Confines the calling thread. */
int filter_load(const struct filter *filter, struct error *error);
