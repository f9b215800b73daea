#include "core/profile/entry_scope.h"

#include <ctype.h>
#include <sys/utsname.h>

/* How many of an object's tests hold, and how many do not. */
struct tally {
    enum abi host;
    size_t held;
    size_t failed;
    bool host_listed;
};

/* A process outside a container has every capability in its bounding set, so
 * going by that set would open each entry that a capability guards. */
static const char *const granted[] = {
    "CAP_AUDIT_WRITE",      "CAP_CHOWN",      "CAP_DAC_OVERRIDE", "CAP_FOWNER",
    "CAP_FSETID",           "CAP_KILL",       "CAP_MKNOD",        "CAP_NET_RAW",
    "CAP_NET_BIND_SERVICE", "CAP_SETFCAP",    "CAP_SETGID",       "CAP_SETPCAP",
    "CAP_SETUID",           "CAP_SYS_CHROOT",
};

static const char *const withheld[] = {
    "CAP_AUDIT_CONTROL",   "CAP_AUDIT_READ",
    "CAP_BLOCK_SUSPEND",   "CAP_BPF",
    "CAP_DAC_READ_SEARCH", "CAP_CHECKPOINT_RESTORE",
    "CAP_IPC_LOCK",        "CAP_IPC_OWNER",
    "CAP_LEASE",           "CAP_LINUX_IMMUTABLE",
    "CAP_MAC_ADMIN",       "CAP_MAC_OVERRIDE",
    "CAP_NET_ADMIN",       "CAP_NET_BROADCAST",
    "CAP_PERFMON",         "CAP_SYSLOG",
    "CAP_SYS_ADMIN",       "CAP_SYS_BOOT",
    "CAP_SYS_MODULE",      "CAP_SYS_NICE",
    "CAP_SYS_PACCT",       "CAP_SYS_PTRACE",
    "CAP_SYS_RAWIO",       "CAP_SYS_RESOURCE",
    "CAP_SYS_TIME",        "CAP_SYS_TTY_CONFIG",
    "CAP_WAKE_ALARM",
};

static const char *const machines[] = {
    "amd64",       "arm",         "arm64",     "loong64", "loongarch64",
    "mips",        "mips64",      "mips64n32", "mipsel",  "mipsel64",
    "mips3l64n32", "mipsel64n32", "ppc",       "ppc64",   "ppc64le",
    "riscv64",     "s390",        "s390x",     "x32",     "x86",
};

static void count(struct tally *tally, bool holds)
{
    tally->held += holds;
    tally->failed += !holds;
}

static bool find(const char *const *names, size_t length,
                 struct suggestion *suggestion)
{
    for (size_t i = 0; i < length; i++) {
        if (string_equal(names[i], suggestion->word)) {
            return true;
        }
        suggestion_consider(suggestion, names[i]);
    }
    return false;
}

static int read_capability(const struct node *node, void *tally,
                           struct error *error)
{
    struct suggestion suggestion = {0};

    TRY(node_string(node, &suggestion.word, error));
    bool holds = find(granted, COUNT_OF(granted), &suggestion);
    if (!holds && !find(withheld, COUNT_OF(withheld), &suggestion)) {
        node_describe(node, error, "unknown capability \"%s\"",
                      suggestion.word);
        error_advise(error, "spell it like %s",
                     suggestion.best ?: "CAP_SYS_ADMIN");
        return -EINVAL;
    }
    count(tally, holds);
    return 0;
}

static int read_machine(const struct node *node, void *context,
                        struct error *error)
{
    struct tally *tally = context;
    size_t choice = 0;

    TRY(node_choice(node, machines, COUNT_OF(machines), &choice, error));
    tally->host_listed |=
        string_equal(machines[choice], abis[tally->host].engine_name);
    return 0;
}

/* Turns "4.8" into one number, and returns what follows it, or NULL. */
static const char *parse_release(const char *word, unsigned long *ret_release)
{
    char *end = NULL;
    unsigned long major = strtoul(word, &end, 10);

    if (!isdigit((unsigned char)*word) || *end != '.' ||
        !isdigit((unsigned char)end[1])) {
        return NULL;
    }
    unsigned long minor = strtoul(end + 1, &end, 10);
    *ret_release = major << 8 | minor;
    return major > UINT8_MAX || minor > UINT8_MAX ? NULL : end;
}

static int read_kernel(const struct node *node, struct tally *tally,
                       struct error *error)
{
    const char *word = "";
    unsigned long wanted = 0;
    unsigned long running = 0;
    struct utsname system;

    if (node->value) {
        TRY(node_string(node, &word, error));
    }
    if (!*word) {
        return 0;
    }
    if (!string_equal(parse_release(word, &wanted), "") || !wanted) {
        return node_fail(node, error, "expected a release such as \"4.8\"");
    }
    if (uname(&system) < 0 || !parse_release(system.release, &running)) {
        return node_fail(node, error, "cannot tell this kernel's release");
    }
    count(tally, running >= wanted);
    return 0;
}

static int read_tests(const struct node *node, struct tally *tally,
                      struct error *error)
{
    enum {
        WORD_LIMIT = 256
    };
    struct node arches = node_member(node, "arches");
    size_t listed = 0;

    if (!node->value) {
        return 0;
    }
    TRY(node_object(node, KEYS("caps", "arches", "minKernel"), error));
    TRY(node_each(MEMBER(node, "caps"), WORD_LIMIT, read_capability, tally,
                  error));
    TRY(node_array(&arches, &listed, error));
    TRY(node_each(&arches, WORD_LIMIT, read_machine, tally, error));
    if (listed) {
        count(tally, tally->host_listed);
    }
    return read_kernel(MEMBER(node, "minKernel"), tally, error);
}

int entry_applies(const struct node *entry, enum abi host, bool *ret_applies,
                  struct error *error)
{
    struct tally includes = {.host = host};
    struct tally excludes = {.host = host};

    TRY(read_tests(MEMBER(entry, "includes"), &includes, error));
    TRY(read_tests(MEMBER(entry, "excludes"), &excludes, error));
    *ret_applies = includes.failed == 0 && excludes.held == 0;
    return 0;
}
