/* The Security Profiles Operator's SeccompProfile. Its schema has no field for
 * a comment, so reasons go into YAML comments. */
#include "gen/formats/format.h"
#include "lib/syscall/notation.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const uint64_t sign_bit = 1ULL << 63;
static const char name_characters[] = "abcdefghijklmnopqrstuvwxyz0123456789-.";

static void add_tests(const struct pattern *pattern, struct strbuf *out)
{
    for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++) {
        const struct condition *condition = &pattern->conditions[i];

        if (condition_is_masked(condition) && condition->mask) {
            strbuf_add(out,
                       "        - {index: %u, op: %s, value: %" PRIu64
                       ", valueTwo: %" PRIu64 "}\n",
                       i, condition_operator(condition), condition->mask,
                       condition->value);
        } else if (condition_is_set(condition)) {
            strbuf_add(out,
                       "        - {index: %u, op: %s, value: %" PRIu64 "}\n", i,
                       condition_operator(condition), condition->value);
        }
    }
}

static void start_entry(const struct rule *rule, const struct pattern *pattern,
                        struct strbuf *out)
{
    strbuf_add(out, "    # %s: ", origin_names[rule->origin]);
    if (pattern_is_conditional(pattern)) {
        notation_format(&rule->pattern, out);
        strbuf_add(out, ": ");
    }
    /* YAML ends a comment at some characters beyond ASCII. */
    for (const char *at = rule->comment ?: "-"; *at; at++) {
        strbuf_add(out, isprint((unsigned char)*at) ? "%c" : "\\x%02x",
                   (unsigned char)*at);
    }
    strbuf_add(out, "\n    - action: %s\n", action_name(rule->action));
    if (action_is_errno(rule->action)) {
        strbuf_add(out, "      errnoRet: %u\n",
                   rule->action & SECCOMP_RET_DATA);
    }
    if (pattern_is_conditional(pattern)) {
        strbuf_add(out, "      args:\n");
        add_tests(pattern, out);
    }
    strbuf_add(out, "      names:\n");
}

/* The schema's numbers are signed. Returns false if the rule cannot be said. */
static bool clear_sign_bits(struct pattern *pattern, strv *changed)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        struct condition *condition = &pattern->conditions[i];

        if (condition->value & sign_bit) {
            strv_add(changed, pattern->syscall->name);
            return false;
        }
        if (condition_is_masked(condition) && (condition->mask & sign_bit)) {
            strv_add(changed, pattern->syscall->name);
            condition->mask &= ~sign_bit;
        }
    }
    return true;
}

static void add_entries(const struct format_job *job)
{
    const struct rule *last = NULL;
    AUTO_STRV changed = {0};
    AUTO_STRV succeeding = {0};

    array_each(rule, &job->profile->rules) {
        struct pattern pattern = rule->pattern;

        if (rule->snug_only || !clear_sign_bits(&pattern, &changed)) {
            continue;
        }
        if (rule->action == ACTION_ERRNO(0)) {
            strv_add(&succeeding, pattern.syscall->name);
        }
        if (!last || !rules_share_entry(last, rule)) {
            start_entry(rule, &pattern, job->out);
        }
        strbuf_add(job->out, "        - %s\n", pattern.syscall->name);
        last = rule;
    }
    format_warn(job, &changed,
                "the resource cannot test an argument's top bit, so rules "
                "ignore that bit or are lost");
    format_warn(job, &succeeding, "the operator turns errno 0 into EPERM");
}

int format_kubernetes(const struct format_job *job, struct error *error)
{
    const struct profile *profile = job->profile;
    struct strbuf *out = job->out;

    (void)error;
    format_warn_of_unnamed(job, "a container engine");
    if (action_is_errno(profile->default_action) &&
        profile->default_action != ACTION_ERRNO(EPERM)) {
        job->warn("the resource has no default errno, so any other call gets "
                  "EPERM");
    }
    strbuf_add(out, "apiVersion: security-profiles-operator.x-k8s.io/v1beta1\n"
                    "kind: SeccompProfile\nmetadata:\n  name: \"");
    if (job->resource &&
        !job->resource[strspn(job->resource, name_characters)]) {
        strbuf_add(out, "%s", job->resource);
    } else {
        format_add_plain_name(job->name, out);
    }
    strbuf_add(out, "\"\nspec:\n  defaultAction: %s\n  architectures:\n",
               action_name(profile->default_action));
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (profile->abis & ABI_BIT(abi)) {
            strbuf_add(out, "    - %s\n", abis[abi].profile_name);
        }
    }
    strbuf_add(out, "  syscalls:\n");
    add_entries(job);
    return 0;
}
