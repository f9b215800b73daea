/* The names in a selector, as a profile spells them. */
#include "lib/profile/selector.h"
#include "lib/util/json_out.h"

#include <ctype.h>

enum {
    NAME_LIMIT = 256,
    DEFAULT_CAP_COUNT = 14,
};

/* Docker's default set comes first. A process outside a container has every
 * capability in its bounding set, so going by that set instead would open each
 * entry that a capability guards. */
static const char *const caps[] = {
    "CAP_AUDIT_WRITE",
    "CAP_CHOWN",
    "CAP_DAC_OVERRIDE",
    "CAP_FOWNER",
    "CAP_FSETID",
    "CAP_KILL",
    "CAP_MKNOD",
    "CAP_NET_RAW",
    "CAP_NET_BIND_SERVICE",
    "CAP_SETFCAP",
    "CAP_SETGID",
    "CAP_SETPCAP",
    "CAP_SETUID",
    "CAP_SYS_CHROOT",

    "CAP_AUDIT_CONTROL",
    "CAP_AUDIT_READ",
    "CAP_BLOCK_SUSPEND",
    "CAP_BPF",
    "CAP_DAC_READ_SEARCH",
    "CAP_CHECKPOINT_RESTORE",
    "CAP_IPC_LOCK",
    "CAP_IPC_OWNER",
    "CAP_LEASE",
    "CAP_LINUX_IMMUTABLE",
    "CAP_MAC_ADMIN",
    "CAP_MAC_OVERRIDE",
    "CAP_NET_ADMIN",
    "CAP_NET_BROADCAST",
    "CAP_PERFMON",
    "CAP_SYSLOG",
    "CAP_SYS_ADMIN",
    "CAP_SYS_BOOT",
    "CAP_SYS_MODULE",
    "CAP_SYS_NICE",
    "CAP_SYS_PACCT",
    "CAP_SYS_PTRACE",
    "CAP_SYS_RAWIO",
    "CAP_SYS_RESOURCE",
    "CAP_SYS_TIME",
    "CAP_SYS_TTY_CONFIG",
    "CAP_WAKE_ALARM",
};

/* The bits above these stand for machines that no profile can name. So they
 * are excluded exactly when the entry lists the machines that it includes. */
static const char *const machines[] = {
    "amd64",       "arm",         "arm64",     "loong64", "loongarch64",
    "mips",        "mips64",      "mips64n32", "mipsel",  "mipsel64",
    "mips3l64n32", "mipsel64n32", "ppc",       "ppc64",   "ppc64le",
    "riscv64",     "s390",        "s390x",     "x32",     "x86",
};

/* One of an entry's two objects. */
struct tests {
    uint64_t caps;
    uint32_t machines;
    uint16_t kernel;
};

bool selector_includes_machine(const struct selector *selector,
                               enum abi machine)
{
    size_t index = 0;

    while (!string_equal(machines[index], abis[machine].engine_name)) {
        index++;
    }
    return !(selector->machines_excluded & (1U << index));
}

bool selector_holds(const struct selector *selector, enum abi machine,
                    uint16_t kernel)
{
    const uint64_t held = (1ULL << DEFAULT_CAP_COUNT) - 1;

    return !(selector->caps_held & ~held) && !(selector->caps_lacked & held) &&
           selector_includes_machine(selector, machine) &&
           kernel >= selector->kernel_from &&
           (!selector->kernel_before || kernel < selector->kernel_before);
}

const char *kernel_release_parse(const char *release, uint16_t *ret_kernel)
{
    char *end = NULL;
    unsigned long major = strtoul(release, &end, 10);

    if (!isdigit((unsigned char)*release) || *end != '.' ||
        !isdigit((unsigned char)end[1])) {
        return NULL;
    }
    unsigned long minor = strtoul(end + 1, &end, 10);
    if (major > UINT8_MAX || minor > UINT8_MAX) {
        return NULL;
    }
    *ret_kernel = KERNEL_RELEASE(major, minor);
    return end;
}

static int read_cap(const struct node *node, void *context, struct error *error)
{
    struct suggestion suggestion = {0};
    struct tests *tests = context;

    TRY(node_string(node, &suggestion.word, error));
    for (size_t i = 0; i < COUNT_OF(caps); i++) {
        if (string_equal(caps[i], suggestion.word)) {
            tests->caps |= 1ULL << i;
            return 0;
        }
        suggestion_consider(&suggestion, caps[i]);
    }
    node_describe(node, error, "unknown capability \"%s\"", suggestion.word);
    error_advise(error, "spell it like %s", suggestion.best ?: "CAP_SYS_ADMIN");
    return -EINVAL;
}

static int read_machine(const struct node *node, void *context,
                        struct error *error)
{
    struct tests *tests = context;
    size_t choice = 0;

    TRY(node_choice(node, machines, COUNT_OF(machines), &choice, error));
    tests->machines |= 1U << choice;
    return 0;
}

static int read_tests(const struct node *node, struct tests *tests,
                      struct error *error)
{
    const char *release = "";

    if (!node->value) {
        return 0;
    }
    TRY(node_object(node, KEYS("caps", "arches", "minKernel"), error));
    TRY(node_each(MEMBER(node, "caps"), NAME_LIMIT, read_cap, tests, error));
    TRY(node_each(MEMBER(node, "arches"), NAME_LIMIT, read_machine, tests,
                  error));
    struct node kernel = node_member(node, "minKernel");
    if (kernel.value) {
        TRY(node_string(&kernel, &release, error));
    }
    if (*release &&
        (!string_equal(kernel_release_parse(release, &tests->kernel), "") ||
         !tests->kernel)) {
        return node_fail(&kernel, error, "expected a release such as \"4.8\"");
    }
    return 0;
}

int selector_read(const struct node *entry, struct selector *ret_selector,
                  struct error *error)
{
    struct tests includes = {0};
    struct tests excludes = {0};

    TRY(read_tests(MEMBER(entry, "includes"), &includes, error));
    TRY(read_tests(MEMBER(entry, "excludes"), &excludes, error));
    *ret_selector = (struct selector){
        .caps_held = includes.caps,
        .caps_lacked = excludes.caps,
        .machines_excluded =
            excludes.machines | (includes.machines ? ~includes.machines : 0),
        .kernel_from = includes.kernel,
        .kernel_before = excludes.kernel};
    return 0;
}

static void write_names(json_object *object, const char *key, uint64_t set,
                        const char *const *names)
{
    json_object *list = set ? json_set(object, key, json_new_array()) : NULL;

    for (; set; set &= set - 1) {
        json_append(list, json_new_string(names[__builtin_ctzll(set)]));
    }
}

static void write_tests(json_object *entry, const char *key, struct tests tests)
{
    if (!tests.caps && !tests.machines && !tests.kernel) {
        return;
    }
    json_object *object = json_set(entry, key, json_new_object());
    AUTO_FREE char *release =
        string_format("%d.%d", tests.kernel >> 8, tests.kernel & UINT8_MAX);

    write_names(object, "caps", tests.caps, caps);
    write_names(object, "arches", tests.machines, machines);
    if (tests.kernel) {
        json_set(object, "minKernel", json_new_string(release));
    }
}

void selector_write(const struct selector *selector, json_object *entry)
{
    uint32_t excluded = selector->machines_excluded;
    bool lists_included = excluded >> COUNT_OF(machines);

    write_tests(entry, "includes",
                (struct tests){selector->caps_held,
                               lists_included ? ~excluded : 0,
                               selector->kernel_from});
    write_tests(entry, "excludes",
                (struct tests){selector->caps_lacked,
                               lists_included ? 0 : excluded,
                               selector->kernel_before});
}
