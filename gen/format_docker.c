#include "core/profile/profile_json.h"
#include "core/syscall/describe.h"
#include "gen/format.h"

enum {
    NAMES_SHOWN = 8
};

static void warn_of_unnamed(const struct format_job *job)
{
    AUTO_WORDS numbers = {0};
    AUTO_WORDS recent = {0};
    AUTO_TEXT words = {0};

    array_each(rule, &job->profile->rules) {
        const struct syscall *syscall = rule->pattern.syscall;
        AUTO_TEXT name = {0};

        if (action_permits(rule->action) &&
            (!syscall || syscall_is_recent(syscall))) {
            describe_name(syscall, rule->pattern.number, &name);
            words_add(syscall ? &recent : &numbers, name.data);
        }
    }
    if (numbers.count) {
        words_join(&numbers, NAMES_SHOWN, &words);
        job->warn("container engines take only names, so only snug run will "
                  "allow %s",
                  words.data);
        text_done(&words);
    }
    if (recent.count) {
        words_join(&recent, NAMES_SHOWN, &words);
        job->warn("a container engine with an older libseccomp will skip the "
                  "rule for %s, and so not allow it",
                  words.data);
    }
}

int format_docker(const struct format_job *job, struct error *error)
{
    (void)error;
    warn_of_unnamed(job);
    profile_write(job->profile, job->out);
    return 0;
}
