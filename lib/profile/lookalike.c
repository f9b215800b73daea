#include "lib/profile/lookalike.h"

#include "lib/util/strbuf.h"

#include <regex.h>
#include <string.h>

enum {
    SEARCHED_BYTES = 32 << 10
};

#define LINE "^[ \t]{0,32}"
#define JSON_KEY(names) "\"(" names ")\"[ \t]*:"

/* The first row that matches a line wins. */
static const struct lookalike {
    const char *pattern;
    const char *what;
    const char *remedy;
} lookalikes[] = {
    {JSON_KEY("HostConfig|SecurityOpt") "|^\\[\"seccomp=",
     "the output of docker inspect",
     "take the profile out: docker inspect -f '{{range "
     ".HostConfig.SecurityOpt}}{{println .}}{{end}}' CONTAINER | sed -n "
     "'s/^seccomp=//p'; if that gives nothing, the engine's default applies"},
    {JSON_KEY("filter_action|match_action|mismatch_action"),
     "a seccomp filter for Firecracker",
     "it confines the VMM's own threads; to confine a program, make a profile "
     "with snug trace and snug gen"},
    {LINE "(\\[(Unit|Service|Socket|Install)\\]|SystemCallFilter[ \t]*=)",
     "a systemd unit or drop-in",
     "give the profile that it was made from, or trace the service with snug "
     "trace; snug gen --format systemd writes a drop-in"},
    {LINE "(@(include|frequency) |@denylist|[a-z_][a-z0-9_]*:[ \t]*"
          "(1[ \t\r]*$|arg[0-5] |return [A-Z0-9]))",
     "a minijail policy",
     "make a profile with snug trace and snug gen; snug gen --format bpf "
     "writes a filter that minijail loads"},
    {"\"snug-event\"|type=(1326|SECCOMP) |SECCOMP auid=|execve\\(\"",
     "a log of events or calls",
     "make or mend a profile from it with snug gen"},
    {LINE "defaultAction:", "YAML with no SeccompProfile around it",
     "write it as JSON, or put it under the \"spec\" of a SeccompProfile"},
};

/* Returns the line of the first match, or 0. */
static size_t find_line(const char *pattern, const char *text)
{
    regex_t expression;
    regmatch_t match;
    size_t line = 0;

    if (regcomp(&expression, pattern, REG_EXTENDED | REG_NEWLINE) != 0) {
        return 0;
    }
    if (regexec(&expression, text, 1, &match, 0) == 0) {
        line = 1;
        for (regoff_t i = 0; i < match.rm_so; i++) {
            line += text[i] == '\n';
        }
    }
    regfree(&expression);
    return line;
}

int lookalike_reject(const char *text, const char *path, struct error *error)
{
    AUTO_FREE char *start = memory_checked(strndup(text, SEARCHED_BYTES));

    for (size_t i = 0; i < COUNT_OF(lookalikes); i++) {
        size_t line = find_line(lookalikes[i].pattern, start);

        if (line) {
            error_describe(error, 0, "%s:%zu: this is %s, not a profile", path,
                           line, lookalikes[i].what);
            error_advise(error, "%s", lookalikes[i].remedy);
            return -EINVAL;
        }
    }
    return 0;
}
