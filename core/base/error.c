#include "core/base/error.h"

#include "core/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Drops the middle of a message that is too long: a long path stands there,
 * and the cause stands at the end. */
static void store(struct error *error, const struct text *message)
{
    int half = (int)sizeof error->message / 2 - 2;

    if (message->length < sizeof error->message) {
        memcpy(error->message, text_string(message), message->length + 1);
        return;
    }
    (void)snprintf(error->message, sizeof error->message, "%.*s...%.*s", half,
                   message->data, half, message->data + message->length - half);
}

void error_describe(struct error *error, int cause, const char *format, ...)
{
    AUTO_TEXT message = {0};
    va_list arguments;

    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    if (cause) {
        text_add(&message, ": %s", strerror(cause));
    }
    store(error, &message);
    error->remedy[0] = '\0';
}

void error_prefix(struct error *error, const char *format, ...)
{
    AUTO_TEXT message = {0};
    va_list arguments;

    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    text_add(&message, ": %s", error->message);
    store(error, &message);
}

void error_advise(struct error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(error->remedy, sizeof error->remedy, format, arguments);
    va_end(arguments);
}
