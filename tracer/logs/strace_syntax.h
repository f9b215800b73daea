/* The pieces of one line of strace's output. */
#pragma once

#include "lib/syscall/table.h"

enum strace_line_kind {
    LINE_OTHER,
    LINE_CALL,    /* name(... */
    LINE_RESUMED, /* <... name resumed>... */
    LINE_EXITED,  /* +++ exited with 0 +++ */
    LINE_KILLED,  /* +++ killed by SIGTERM +++ */
    LINE_NOTICE,  /* a signal, or other news that is no call */
    LINE_MODE,    /* [ Process PID=1 runs in 32 bit mode. ] */
};

enum strace_ending {
    ENDING_NONE, /* something else wrote a line break into the call */
    ENDING_UNFINISHED,
    ENDING_RESULT,
};

struct strace_line {
    enum strace_line_kind kind;
    int pid;         /* zero if the line has none */
    bool bracketed;  /* "[pid N]", which strace writes to standard error */
    uint32_t number; /* from -n, or SYSCALL_ABSENT */
    char name[32];
    /* What follows the call's "(" or "resumed>", or the mode's "runs in ". */
    const char *rest;
};

struct span {
    const char *start;
    const char *end;
};

typedef ARRAY(struct span) span_list;

struct strace_line strace_line_parse(const char *text);
/* Whether the line is a call whose brackets and quotes are all in order, up to
 * a result or "<unfinished ...>". */
bool strace_line_is_sound(const struct strace_line *line);
/* Whether it is a message that only starts like a call: "mount(2) failed". */
bool strace_line_is_mention(const struct strace_line *line);
/* For the text after a call's "(", or a later piece of it. The result is the
 * text after its "= ", or NULL. */
enum strace_ending strace_find_ending(const char *text,
                                      const char **ret_result);
/* Splits that same text at its own commas. */
void strace_split_arguments(const char *text, span_list *arguments);
/* An argument past the end is empty. */
struct span strace_argument(const span_list *arguments, size_t index);
/* Decodes the first quoted string. Returns a new string, or NULL. */
char *strace_find_string(struct span span);
