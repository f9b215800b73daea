/* What a workload receives from a DNS server, as a datagram and as a stream. */
#include "tracer/answers.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct answer_part parts[] = {
        {1, false, true, data, size},
        {2, true, true, data, size / 2},
        {2, true, true, data + size / 2, size - size / 2},
    };
    CLEANUP(answers_done) struct answers answers = {0};
    struct in6_addr seeded;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        answers_take(&answers, &parts[i]);
    }
    address_parse("203.0.113.1", &seeded);
    const strv *names = answers_find(&answers, &seeded) ?: &(strv){0};
    array_each(name, names) {
        require(!(*name)[strcspn(*name, "*: \\\n")], "a name is one host's",
                *name);
    }
    return 0;
}
