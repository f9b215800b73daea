/* The trace reader. What it accepts must survive being written, as it is by
 * snug trace --append. */
#include "lib/trace/trace_json.h"
#include "tests/fuzz/fuzz.h"

static int rewrite(const void *data, size_t size, struct strbuf *out,
                   struct error *error)
{
    AUTO_JSON *document = NULL;
    AUTO_TRACE trace = {0};
    AUTO_TRACE whole = {0};

    TRY(parse_bytes(data, size, &document, error));
    TRY(trace_read(document, "input", &trace, error));
    TRY(trace_absorb(&whole, &trace, error));
    trace_write(&whole, out);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    AUTO_STRBUF first = {0};
    AUTO_STRBUF second = {0};

    if (passed(rewrite(data, size, &first, &error), &error)) {
        require(rewrite(first.data, first.length, &second, &error) == 0,
                "snug reads the trace that it wrote", error.message);
    }
    return 0;
}
