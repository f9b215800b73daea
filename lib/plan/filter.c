#include "lib/plan/filter.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

void filter_done(struct filter *filter)
{
    free(filter->code.items);
    *filter = (struct filter){0};
}

void filter_emit(struct filter *filter, uint16_t operation, uint32_t constant)
{
    *array_push(&filter->code) =
        (struct sock_filter){.code = operation, .k = constant};
}

void filter_emit_load(struct filter *filter, size_t offset)
{
    filter_emit(filter, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset);
}

void filter_emit_test(struct filter *filter, uint16_t comparison,
                      uint32_t constant, size_t if_true, size_t if_false)
{
    *array_push(&filter->code) =
        (struct sock_filter){(uint16_t)(BPF_JMP | comparison), (uint8_t)if_true,
                             (uint8_t)if_false, constant};
}

void filter_append(struct filter *filter, const struct filter *tail)
{
    for (size_t i = 0; i < tail->code.count; i++) {
        *array_push(&filter->code) = tail->code.items[i];
    }
}

enum {
    FIRST_ARGUMENT_WORD = offsetof(struct seccomp_data, args) / sizeof(uint32_t)
};

int filter_run(const struct filter *filter, const struct call *call,
               struct filter_run *run)
{
    struct seccomp_data data = {.nr = (int)call->number,
                                .arch = call->abi < ABI_COUNT
                                            ? abis[call->abi].audit_arch
                                            : AUDIT_ARCH_S390X};
    uint32_t value = 0;

    memcpy(data.args, call->arguments, sizeof data.args);
    for (size_t at = run->start; at < filter->code.count; at++) {
        const struct sock_filter *step = &filter->code.items[at];

        switch (step->code) {
        case BPF_LD | BPF_W | BPF_ABS:
            if (step->k > sizeof data - sizeof value ||
                step->k % sizeof value) {
                return -EINVAL;
            }
            if (!(run->words >> FIRST_ARGUMENT_WORD)) {
                run->start = at;
            }
            run->words |= 1U << step->k / sizeof value;
            memcpy(&value, (const char *)&data + step->k, sizeof value);
            break;
        case BPF_ALU | BPF_AND:
            value &= step->k;
            break;
        case BPF_JMP | BPF_JA:
            at += step->k;
            break;
        case BPF_JMP | BPF_JEQ:
            at += value == step->k ? step->jt : step->jf;
            break;
        case BPF_JMP | BPF_JGT:
            at += value > step->k ? step->jt : step->jf;
            break;
        case BPF_JMP | BPF_JGE:
            at += value >= step->k ? step->jt : step->jf;
            break;
        case BPF_JMP | BPF_JSET:
            at += value & step->k ? step->jt : step->jf;
            break;
        case BPF_RET:
            run->action = step->k;
            return 0;
        default:
            return -EINVAL;
        }
    }
    return -EINVAL;
}

uint64_t filter_run_bits(const struct filter_run *run, size_t index)
{
    unsigned halves = run->words >> (FIRST_ARGUMENT_WORD + 2 * index);

    return (halves & 1 ? UINT32_MAX : 0) | (halves & 2 ? UINT64_MAX << 32 : 0);
}

int filter_evaluate(const struct filter *filter, const struct call *call,
                    uint32_t *ret_action)
{
    struct filter_run run = {0};

    TRY(filter_run(filter, call, &run));
    *ret_action = run.action;
    return 0;
}

void filter_add_key(struct filter *filter, const uint32_t *numbers,
                    size_t count, const uint64_t key[2])
{
    const size_t first = offsetof(struct seccomp_data, args[4]);
    const struct {
        size_t offset;
        uint32_t value;
    } words[] = {
        {offsetof(struct seccomp_data, arch), abis[ABI_NATIVE].audit_arch},
        {first, (uint32_t)key[0]},
        {first + 4, (uint32_t)(key[0] >> 32)},
        {first + 8, (uint32_t)key[1]},
        {first + 12, (uint32_t)(key[1] >> 32)},
    };
    AUTO_FILTER body = *filter;

    *filter = (struct filter){.flags = body.flags};
    /* The number comes first, so that the kernel can still cache the verdict
     * on every other call. */
    filter_emit_load(filter, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < count; i++) {
        filter_emit_test(filter, BPF_JEQ, numbers[i], count - i - 1,
                         i + 1 == count ? 2 * COUNT_OF(words) + 1 : 0);
    }
    for (size_t i = 0; count && i < COUNT_OF(words); i++) {
        filter_emit_load(filter, words[i].offset);
        filter_emit_test(filter, BPF_JEQ, words[i].value, 0,
                         2 * (COUNT_OF(words) - i) - 1);
    }
    if (count) {
        filter_emit(filter, BPF_RET, SECCOMP_RET_ALLOW);
    }
    filter_append(filter, &body);
}

int filter_set_no_new_privs(struct error *error)
{
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0
               ? error_system(error, "cannot set no_new_privs")
               : 0;
}

int filter_load(const struct filter *filter, struct error *error)
{
    /* An overlong program must not wrap to one that the kernel takes. */
    size_t length = filter->code.count <= BPF_MAXINSNS ? filter->code.count : 0;
    struct sock_fprog program = {(unsigned short)length, filter->code.items};

    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, filter->flags,
                &program) == 0) {
        return 0;
    }
    int result = error_system(error, "the kernel refused the seccomp filter");
    error_advise(error, "snug needs a kernel with seccomp filters, and a "
                        "container that lets it load one");
    return result;
}
