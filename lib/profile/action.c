#include "lib/profile/action.h"

#include "lib/syscall/constants.h"

struct action_words {
    uint32_t kind;
    const char *name;
    const char *verb;
};

static const struct action_words *words_for(uint32_t action)
{
    static const struct action_words table[] = {
        {SECCOMP_RET_KILL_PROCESS, "SCMP_ACT_KILL_PROCESS", "kill"},
        {SECCOMP_RET_KILL_THREAD, "SCMP_ACT_KILL", "kill the thread"},
        {SECCOMP_RET_TRAP, "SCMP_ACT_TRAP", "trap"},
        {SECCOMP_RET_ERRNO, "SCMP_ACT_ERRNO", "errno"},
        {SECCOMP_RET_TRACE, "SCMP_ACT_TRACE", "trace"},
        {SECCOMP_RET_LOG, "SCMP_ACT_LOG", "allow and log"},
        {SECCOMP_RET_ALLOW, "SCMP_ACT_ALLOW", "allow"},
    };

    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (table[i].kind == action_kind(action)) {
            return &table[i];
        }
    }
    /* The kernel, too, takes an unknown action for a kill. */
    return &table[0];
}

bool action_permits(uint32_t action)
{
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool action_is_errno(uint32_t action)
{
    return action_kind(action) == SECCOMP_RET_ERRNO;
}

bool action_is_fatal(uint32_t action)
{
    return action == SECCOMP_RET_KILL_PROCESS ||
           action == SECCOMP_RET_KILL_THREAD || action == SECCOMP_RET_TRAP;
}

const char *action_name(uint32_t action)
{
    return words_for(action)->name;
}

void action_describe(uint32_t action, struct strbuf *out)
{
    unsigned number = action & SECCOMP_RET_DATA;

    if (!action_is_errno(action)) {
        strbuf_add(out, "%s", words_for(action)->verb);
    } else if (errno_name(number)) {
        strbuf_add(out, "%s", errno_name(number));
    } else {
        strbuf_add(out, "errno %u", number);
    }
}
