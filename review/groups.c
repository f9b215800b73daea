#include "review/groups.h"

#include "lib/syscall/notation.h"

#include <fcntl.h>
#include <linux/sched.h>

static const char *const abilities[CLASS_COUNT] = {
    [CLASS_DESCRIPTORS] = "use open descriptors",
    [CLASS_POLLING] = "wait for events",
    [CLASS_ASYNC_IO] = "queue input and output",
    [CLASS_FILES] = "read files",
    [CLASS_FILE_CHANGES] = "write files",
    [CLASS_MEMORY] = "manage memory",
    [CLASS_THREADS] = "use threads",
    [CLASS_PROCESSES] = "start and end processes",
    [CLASS_EXEC] = "execute programs",
    [CLASS_SIGNALS] = "use signals",
    [CLASS_TIME] = "tell the time",
    [CLASS_NETWORK] = "use sockets",
    [CLASS_IPC] = "share memory and queues",
    [CLASS_INFORMATION] = "ask about the system",
    [CLASS_SETTINGS] = "change its own settings",
    [CLASS_PRIVILEGE] = "change privilege",
    [CLASS_SANDBOX] = "confine itself",
    [CLASS_DEBUG] = "inspect other processes",
    [CLASS_ADMIN] = "administer the system",
    [CLASS_OBSOLETE] = "make obsolete or unknown calls",
};

/* An open's or a clone's flags say more than its name. */
static enum syscall_class classify(const struct pattern *pattern)
{
    const struct syscall *syscall = pattern->syscall;

    if (!syscall) {
        return CLASS_OBSOLETE;
    }
    const struct argument *first = &syscall->filtered[0];
    const struct condition *flags = &pattern->conditions[first->index];
    if (syscall->class == CLASS_FILES && first->names == &open_flags &&
        (flags->value || (~flags->mask & (O_ACCMODE | O_CREAT | O_TRUNC)))) {
        return CLASS_FILE_CHANGES;
    }
    if (syscall->class == CLASS_PROCESSES && first->names == &clone_flags &&
        (flags->value & CLONE_THREAD)) {
        return CLASS_THREADS;
    }
    return syscall->class;
}

void groups_add(struct groups *groups, const struct pattern *pattern,
                const char *prefix)
{
    AUTO_STRBUF call = {0};

    strbuf_add(&call, "%s", prefix);
    notation_format(pattern, &call);
    strv *calls = &groups->calls[classify(pattern)];
    *array_push(calls) = strbuf_take(&call);
}

void groups_take(struct groups *groups, json_object *rows)
{
    for (enum syscall_class class = 0; class < CLASS_COUNT; class ++) {
        if (groups->calls[class].count) {
            strv_sort(&groups->calls[class]);
            json_set(page_add_row(rows, "ability", abilities[class], "class",
                                  syscall_class_names[class]),
                     "calls", json_new_strv(&groups->calls[class]));
        }
        strv_done(&groups->calls[class]);
    }
}

const struct column ability_columns[] = {
    {"ability", "Ability", COLUMN_PLAIN},
    {"calls", "Calls", COLUMN_PLAIN},
    {0},
};

char *groups_describe_abi(const struct trace *trace,
                          const struct sighting *sighting)
{
    bool native = sighting->key.abi == trace->architecture;

    return string_format("%s%s%s", native ? "" : abi_names[sighting->key.abi],
                         native ? "" : " ",
                         sighting->key.nscd_probe ? "nscd probe " : "");
}
