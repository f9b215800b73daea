/* Usage: generate SETTINGS RULES
 * Prints the profile "shell". It is fitted broadly, as if to a program that had
 * made the calls in RULES and could make any other. */
#include "gen/edit.h"
#include "gen/margin.h"
#include "lib/profile/profile_json.h"
#include "lib/util/file.h"

#include <stdio.h>

/* Refusals count as margin, so that gen lets a trace lift them. */
static void add_stanzas(const stanza_list *stanzas, struct profile *profile)
{
    array_each(stanza, stanzas) {
        const enum origin origin =
            action_permits(stanza->action) ? ORIGIN_USER : ORIGIN_MARGIN;

        array_each(pattern, &stanza->subjects) {
            profile_merge(profile,
                          &(struct rule){*pattern, stanza->action, origin,
                                         .comment = stanza->why});
        }
    }
}

static int add_margin(struct profile *profile, struct error *error)
{
    struct workload workload = {0};
    const struct gen_request request = {.fit.broad = true,
                                        .trace.workloads = {&workload, 1}};
    AUTO_MARGIN margin = {0};
    const uint32_t chosen = profile->default_action;

    TRY(margin_prepare(&request, profile->abis, &margin, error));
    for (size_t i = 0; i < syscall_count; i++) {
        *array_push(&margin.imports) =
            (struct pattern){.syscall = &syscalls[i]};
    }
    /* Refusals that repeat the default are kept for --on-violation kill. */
    profile->default_action = SECCOMP_RET_KILL_PROCESS;
    margin_add(&margin, profile);
    profile->default_action = chosen;
    array_each(rule, &profile->rules) {
        rule->snug_only |= rule->action == chosen;
    }
    margin_add_runtime(&margin, profile);
    return 0;
}

static int generate(const char *settings, const char *rules, struct strbuf *out,
                    struct error *error)
{
    AUTO_PROFILE profile = {0};
    AUTO_STANZAS stanzas = {0};
    AUTO_STRBUF text = {0};

    TRY(profile_load(settings, notify_nobody, &profile, error));
    TRY(file_read(rules, &text, error));
    TRY(stanzas_parse(strbuf_string(&text), rules, &stanzas, error));
    profile.newest_known = syscall_newest_number();
    add_stanzas(&stanzas, &profile);
    TRY(add_margin(&profile, error));
    profile_sort(&profile);
    profile_write(&profile, out);
    return 0;
}

int main(int argc, char **argv)
{
    AUTO_STRBUF out = {0};
    struct error error = {.message = "usage: generate SETTINGS RULES"};

    if (argc != 3 || generate(argv[1], argv[2], &out, &error) < 0) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return fputs(out.data, stdout) < 0 || fflush(stdout) != 0;
}
