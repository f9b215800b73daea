#include "lib/util/error.h"

#include "lib/util/strbuf.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Drops the middle of a message that is too long: a long path stands there,
 * and the cause stands at the end. */
static void store(struct error *error, const struct strbuf *message)
{
    int half = (int)sizeof error->message / 2 - 2;

    if (message->length < sizeof error->message) {
        memcpy(error->message, strbuf_string(message), message->length + 1);
        return;
    }
    (void)snprintf(error->message, sizeof error->message, "%.*s...%.*s", half,
                   message->data, half, message->data + message->length - half);
}

void error_describe(struct error *error, int cause, const char *format, ...)
{
    AUTO_STRBUF message = {0};

    STRBUF_ADD_VARARGS(&message, format);
    if (cause) {
        strbuf_add(&message, ": %s", strerror(cause));
    }
    store(error, &message);
    error->remedy[0] = '\0';
}

void error_prefix(struct error *error, const char *format, ...)
{
    AUTO_STRBUF message = {0};

    STRBUF_ADD_VARARGS(&message, format);
    strbuf_add(&message, ": %s", error->message);
    store(error, &message);
}

void error_advise(struct error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(error->remedy, sizeof error->remedy, format, arguments);
    va_end(arguments);
}

void notify_nobody(const char *format, ...)
{
    (void)format;
}
