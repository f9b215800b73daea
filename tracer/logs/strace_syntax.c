#include "tracer/logs/strace_syntax.h"

#include "tracer/logs/lines.h"

#include <ctype.h>
#include <string.h>

enum {
    HIGHEST_PID = 4 << 20, /* a larger number is a time in seconds */
    ADDRESS_DIGITS = 8,    /* -i prints at least these, and -n fewer */
};

static const char name_bytes[] = "abcdefghijklmnopqrstuvwxyz0123456789_";

/* Each of these takes the start of a piece, and returns what follows it. */

static const char *skip_string(const char *at)
{
    for (at++; *at && *at != '"'; at++) {
        at += at[0] == '\\' && at[1];
    }
    return at + (*at != '\0');
}

/* What -y and -Y add: </dev/null<char 1:3>>, <UNIX:[1->2,"/run/a"]>. */
static const char *skip_annotation(const char *at)
{
    bool path = at[1] == '/';
    bool bracketed = false;
    size_t depth = 0;

    do {
        if (*at == '"' && bracketed) {
            at = skip_string(at);
            continue;
        }
        bracketed |= !path && at[0] == ':' && at[1] == '[';
        depth += *at == '<';
        depth -= *at == '>' && !(bracketed && at[-1] == '-');
        at++;
    } while (*at && depth);
    return at;
}

static const char *skip_token(const char *at)
{
    if (*at == '"') {
        return skip_string(at);
    }
    if (*at == '<') {
        return at[1] == '<' ? at + 2 : skip_annotation(at);
    }
    if (at[0] == '/' && at[1] == '*') {
        for (at += 2; *at && !(at[0] == '*' && at[1] == '/');) {
            at++;
        }
        return at + (*at ? 2 : 0);
    }
    return at + 1;
}

/* Stops at the comma or bracket that ends the argument. */
static const char *skip_argument(const char *at)
{
    size_t depth = 0;

    for (; *at && (depth || (*at != ',' && *at != ')')); at = skip_token(at)) {
        depth += *at == '(' || *at == '[' || *at == '{';
        depth -= depth && (*at == ')' || *at == ']' || *at == '}');
    }
    return at;
}

static const char *skip_pid(const char *text, struct strace_line *line)
{
    const char *bracketed = text_after(text, "[pid ");
    char *end = NULL;
    long pid = strtol(bracketed ?: text, &end, 10);
    const char *at = *end == '<' ? skip_annotation(end) : end;

    if (pid <= 0 || pid > HIGHEST_PID ||
        (bracketed ? *at != ']' : !isdigit(*text) || !isblank(*at))) {
        return text;
    }
    line->pid = (int)pid;
    line->bracketed = bracketed;
    return at + 1;
}

/* Times, and what -n, -i and --secontext put in brackets. */
static const char *skip_stamps(const char *at, struct strace_line *line)
{
    for (;;) {
        at += strspn(at, " \t0123456789:.");
        const char *end = *at == '[' || string_starts(at, "(+")
                              ? strchr(at, *at == '[' ? ']' : ')')
                              : NULL;
        char *digits_end = NULL;

        if (!end || string_starts(at, "[ Process ") ||
            string_starts(at, "[pid ")) {
            return at;
        }
        unsigned long number = strtoul(at + 1, &digits_end, 10);
        if (*at == '[' && digits_end == end &&
            (end - at <= ADDRESS_DIGITS || number >> 30 == 1)) {
            line->number = (uint32_t)number;
        }
        at = end + 1;
    }
}

static const char *take_name(const char *at, const char *after,
                             struct strace_line *line)
{
    size_t length = strspn(at, name_bytes);

    if (length == 0 || length >= sizeof line->name) {
        return NULL;
    }
    memcpy(line->name, at, length);
    return text_after(at + length, after);
}

struct strace_line strace_line_parse(const char *text)
{
    static const struct {
        const char *start;
        enum strace_line_kind kind;
    } notices[] = {
        {"+++ exited with ", LINE_EXITED}, {"+++ killed by ", LINE_KILLED},
        {"+++ superseded ", LINE_NOTICE},  {"--- SIG", LINE_NOTICE},
        {"--- stopped by ", LINE_NOTICE},
    };
    struct strace_line line = {.number = SYSCALL_ABSENT};
    const char *at = skip_stamps(skip_pid(text, &line), &line);
    const char *resumed = text_after(at, "<... ");
    const char *mode =
        text_after(text_after(at, "strace: ") ?: at, "[ Process PID=");

    for (size_t i = 0; i < COUNT_OF(notices); i++) {
        if (string_starts(at, notices[i].start)) {
            line.kind = notices[i].kind;
            return line;
        }
    }
    if (mode) {
        char *end = NULL;

        line.pid = (int)strtol(mode, &end, 10);
        line.rest = text_after(end, " runs in ");
    } else {
        line.rest =
            take_name(resumed ?: at, resumed ? " resumed>" : "(", &line);
    }
    if (line.rest) {
        line.kind = mode ? LINE_MODE : resumed ? LINE_RESUMED : LINE_CALL;
    }
    return line;
}

static const char *result_after(const char *bracket)
{
    return *bracket == ')'
               ? text_after(bracket + 1 + strspn(bracket + 1, " \t"), "= ")
               : NULL;
}

static const char *find_last_argument(const char *text)
{
    for (const char *end; *(end = skip_argument(text)) == ',';) {
        text = end + 1;
    }
    return text;
}

static bool is_unfinished(const char *text)
{
    const char *mark = strrchr(text, '<') ?: "";

    return string_equal(mark, "<unfinished ...>") ||
           string_equal(mark, "<detached ...>") ||
           string_starts(mark, "<pid changed to ");
}

bool strace_line_is_sound(const struct strace_line *line)
{
    return line->kind == LINE_CALL &&
           (result_after(skip_argument(find_last_argument(line->rest))) ||
            is_unfinished(line->rest));
}

bool strace_line_is_mention(const struct strace_line *line)
{
    return line->kind == LINE_CALL && !line->pid &&
           *skip_argument(line->rest) == ')' && !strace_line_is_sound(line);
}

enum strace_ending strace_find_ending(const char *text, const char **ret_result)
{
    const char *last = find_last_argument(text);

    *ret_result = NULL;
    if (is_unfinished(text)) {
        return ENDING_UNFINISHED;
    }
    *ret_result = result_after(skip_argument(last));
    /* The tool's own output may have left a quote or a bracket open. */
    for (size_t at = strlen(last); !*ret_result && at-- > 0;) {
        *ret_result = result_after(last + at);
    }
    return *ret_result ? ENDING_RESULT : ENDING_NONE;
}

void strace_split_arguments(const char *text, span_list *arguments)
{
    for (const char *at = text;; at++) {
        const char *start = at + strspn(at, " ");

        at = skip_argument(start);
        bool absent = string_starts(start, "<unfinished") ||
                      string_starts(start, "<detached");
        *array_push(arguments) = (struct span){start, absent ? start : at};
        if (*at != ',') {
            return;
        }
    }
}

struct span strace_argument(const span_list *arguments, size_t index)
{
    static const char nothing[] = "";

    return index < arguments->count ? arguments->items[index]
                                    : (struct span){nothing, nothing};
}

/* Takes what follows a backslash, and moves past it. */
static char decode_escape(const char **at)
{
    static const char letters[] = "tnvfr";
    bool hex = **at == 'x';
    char digits[4] = "";
    char *end = NULL;

    memcpy(digits, *at + hex, strnlen(*at + hex, hex ? 2 : 3));
    unsigned long value = strtoul(digits, &end, hex ? 16 : 8);
    if (end > digits) {
        *at += hex + (end - digits);
        return (char)value;
    }
    const char *letter = strchr(letters, *(*at)++);
    return (char)(letter ? '\t' + (letter - letters) : (*at)[-1]);
}

char *strace_find_string(struct span span)
{
    const char *at = memchr(span.start, '"', (size_t)(span.end - span.start));
    AUTO_STRBUF string = {0};

    for (at = at ? at + 1 : span.end; at < span.end;) {
        char byte = *at++;

        if (byte == '"') {
            return string_copy(strbuf_string(&string));
        }
        if (byte == '\\' && at < span.end) {
            byte = decode_escape(&at);
        }
        strbuf_add_bytes(&string, &byte, 1);
    }
    return NULL;
}
