/* The readers of events and of other tools' logs. Each gets every input,
 * whether or not it recognises it. */
#include "lib/trace/trace_json.h"
#include "tests/fuzz/fuzz.h"
#include "tracer/logs/events.h"

static const struct reader {
    bool (*recognise)(const struct strbuf *text);
    int (*read)(const struct log_request *request, struct trace *trace,
                struct error *error);
} readers[] = {
    {events_recognise, events_read},
    {kernel_log_recognise, kernel_log_read},
    {strace_log_recognise, strace_log_read},
};

static void read_log(const struct reader *reader, const struct strbuf *text,
                     const char *only)
{
    const struct log_request request = {
        .path = "input", .text = text, .only = only, .warn = notify_nobody};
    struct error error = {0};
    AUTO_TRACE trace = {0};
    AUTO_STRBUF written = {0};

    if (passed(reader->read(&request, &trace, &error), &error)) {
        require(trace.sightings.count > 0 || reader->read == events_read,
                "a log gives a call", "");
        trace_write(&trace, &written);
    } else {
        require(string_starts(error.message, "input") && error.remedy[0],
                "an error names the file and a remedy", error.message);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_STRBUF text = {0};

    strbuf_add_bytes(&text, data, size);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        (void)readers[i].recognise(&text);
        read_log(&readers[i], &text, NULL);
        read_log(&readers[i], &text, "dd");
    }
    return 0;
}
