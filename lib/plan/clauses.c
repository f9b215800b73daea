#include "lib/plan/compile.h"

enum {
    /* Stands for the jump to the next clause until its distance is known. */
    TO_NEXT_CLAUSE = 0xff,
    HIGH_HALF = sizeof(uint32_t),
};

/* What the accumulator holds. No argument has the offset zero. */
struct loaded {
    size_t offset;
    uint32_t mask;
};

struct emitter {
    struct filter *filter;
    struct loaded loaded;
    size_t loads; /* how many the current clause has tested */
};

static void load(struct emitter *emitter, size_t offset, uint32_t mask)
{
    if (emitter->loaded.offset != offset || emitter->loaded.mask != mask) {
        filter_emit_load(emitter->filter, offset);
        if (mask != UINT32_MAX) {
            filter_emit(emitter->filter, BPF_ALU | BPF_AND, mask);
        }
    }
    emitter->loaded = (struct loaded){offset, mask};
    emitter->loads++;
}

static void emit_bits(struct emitter *emitter, size_t offset, uint32_t mask,
                      uint32_t value)
{
    if (mask) {
        load(emitter, offset, mask);
        filter_emit_test(emitter->filter, BPF_JEQ, value, 0, TO_NEXT_CLAUSE);
    }
}

/* NE, LE and LT are EQ, GT and GE with the outcomes exchanged. */
static void emit_comparison(struct emitter *emitter, size_t offset,
                            const struct condition *condition, bool compat)
{
    static const struct {
        uint16_t test;
        bool inverted;
    } forms[] = {
        [COMPARE_NE] = {BPF_JEQ, true},  [COMPARE_LT] = {BPF_JGE, true},
        [COMPARE_LE] = {BPF_JGT, true},  [COMPARE_GE] = {BPF_JGE, false},
        [COMPARE_GT] = {BPF_JGT, false},
    };
    struct filter *filter = emitter->filter;
    uint16_t test = forms[condition->comparison].test;
    bool inverted = forms[condition->comparison].inverted;
    uint32_t high = (uint32_t)(condition->value >> 32);

    if (!compat) {
        load(emitter, offset + HIGH_HALF, UINT32_MAX);
        if (test != BPF_JEQ) {
            filter_emit_test(filter, BPF_JGT, high,
                             inverted ? TO_NEXT_CLAUSE : 3, 0);
        }
        filter_emit_test(filter, BPF_JEQ, high, 0,
                         inverted ? 2 : TO_NEXT_CLAUSE);
    }
    load(emitter, offset, UINT32_MAX);
    filter_emit_test(filter, test, (uint32_t)condition->value,
                     inverted ? TO_NEXT_CLAUSE : 0,
                     inverted ? 0 : TO_NEXT_CLAUSE);
    if (!compat) {
        emitter->loaded = (struct loaded){0};
    }
}

static void emit_clause(struct emitter *emitter, const struct clause *clause,
                        bool compat)
{
    struct filter *filter = emitter->filter;
    size_t start = filter->code.count;

    emitter->loads = 0;
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        const struct condition *condition = &clause->pattern.conditions[i];
        size_t offset =
            offsetof(struct seccomp_data, args) + i * sizeof(uint64_t);

        if (condition->comparison != COMPARE_BITS) {
            emit_comparison(emitter, offset, condition, compat);
            continue;
        }
        emit_bits(emitter, offset, (uint32_t)condition->mask,
                  (uint32_t)condition->value);
        emit_bits(emitter, offset + HIGH_HALF,
                  (uint32_t)(condition->mask >> 32),
                  (uint32_t)(condition->value >> 32));
    }
    filter_emit(filter, BPF_RET, clause->action);
    for (size_t at = start; at < filter->code.count; at++) {
        struct sock_filter *step = &filter->code.items[at];
        uint8_t distance = (uint8_t)(filter->code.count - at - 1);

        step->jt = step->jt == TO_NEXT_CLAUSE ? distance : step->jt;
        step->jf = step->jf == TO_NEXT_CLAUSE ? distance : step->jf;
    }
    /* After several tests, any one of them may have led to the next clause. */
    if (emitter->loads > 1) {
        emitter->loaded = (struct loaded){0};
    }
}

void filter_emit_clauses(struct filter *filter, struct clause_span span,
                         bool compat)
{
    struct emitter emitter = {.filter = filter};

    array_each(clause, &span) {
        emit_clause(&emitter, clause, compat);
    }
}
