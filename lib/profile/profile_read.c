#include "lib/access/hosts.h"
#include "lib/access/notation.h"
#include "lib/profile/entry_read.h"
#include "lib/profile/notes.h"
#include "lib/profile/profile_json.h"
#include "lib/profile/wrapper.h"

enum {
    LIST_LIMIT = 256
};

static const char *const other_architectures[] = {
    "SCMP_ARCH_LOONGARCH64", "SCMP_ARCH_M68K",        "SCMP_ARCH_MIPS",
    "SCMP_ARCH_MIPS64",      "SCMP_ARCH_MIPS64N32",   "SCMP_ARCH_MIPSEL",
    "SCMP_ARCH_MIPSEL64",    "SCMP_ARCH_MIPSEL64N32", "SCMP_ARCH_PARISC",
    "SCMP_ARCH_PARISC64",    "SCMP_ARCH_PPC",         "SCMP_ARCH_PPC64",
    "SCMP_ARCH_PPC64LE",     "SCMP_ARCH_RISCV64",     "SCMP_ARCH_S390",
    "SCMP_ARCH_S390X",       "SCMP_ARCH_SH",          "SCMP_ARCH_SHEB",
};

static int read_architecture(const struct node *node, void *context,
                             struct error *error)
{
    const char *names[ABI_COUNT + COUNT_OF(other_architectures)];
    unsigned *listed = context;
    size_t choice = 0;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        names[i] = i < ABI_COUNT ? abis[i].profile_name
                                 : other_architectures[i - ABI_COUNT];
    }
    TRY(node_choice(node, names, COUNT_OF(names), &choice, error));
    *listed |= choice < ABI_COUNT ? ABI_BIT(choice) : 0;
    return 0;
}

static int read_family(const struct node *node, void *context,
                       struct error *error)
{
    unsigned *listed = context;
    unsigned head = 0;
    unsigned members = 0;

    TRY(node_object(node, KEYS("architecture", "subArchitectures"), error));
    TRY(read_architecture(MEMBER(node, "architecture"), &head, error));
    TRY(node_each(MEMBER(node, "subArchitectures"), LIST_LIMIT,
                  read_architecture, &members, error));
    /* Docker takes the first element that names the machine. */
    if (*listed & head) {
        return 0;
    }
    for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
        if (head == ABI_BIT(abis[abi].machine)) {
            *listed |= (head | members) & ABI_BIT(abi);
        }
    }
    return 0;
}

static int read_architectures(const struct node *root, struct profile *profile,
                              struct error *error)
{
    struct node list = node_member(root, "architectures");
    struct node map = node_member(root, "archMap");
    size_t listed = 0;
    size_t mapped = 0;

    TRY(node_array(&list, &listed, error));
    TRY(node_array(&map, &mapped, error));
    if (listed && mapped) {
        return node_fail(root, error,
                         "it has both \"architectures\" and \"archMap\"");
    }
    TRY(node_each(&list, LIST_LIMIT, read_architecture, &profile->abis, error));
    TRY(node_each(&map, LIST_LIMIT, read_family, &profile->abis, error));
    profile->abis |= listed || mapped ? 0 : ABI_BIT(ABI_NATIVE);
    profile->machine = ABI_NATIVE;
    if (!(profile->abis & ABI_BIT(ABI_NATIVE))) {
        profile->machine = ABI_OTHER_MACHINE;
    }
    if (!(profile->abis & ABI_BIT(profile->machine))) {
        node_describe(listed ? &list : &map, error,
                      "the profile is for another architecture");
        error_advise(error, "use one that lists %s",
                     abis[ABI_NATIVE].profile_name);
        return -EINVAL;
    }
    return 0;
}

static int read_flag(const struct node *node, void *context,
                     struct error *error)
{
    static const char *const names[] = {
        "SECCOMP_FILTER_FLAG_LOG",
        "SECCOMP_FILTER_FLAG_SPEC_ALLOW",
        "SECCOMP_FILTER_FLAG_TSYNC",
        "SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV",
    };
    /* The last two mean nothing to a lone thread with no listener. */
    static const uint32_t flags[COUNT_OF(names)] = {
        SECCOMP_FILTER_FLAG_LOG, SECCOMP_FILTER_FLAG_SPEC_ALLOW};
    struct profile *profile = context;
    size_t choice = 0;

    TRY(node_choice(node, names, COUNT_OF(names), &choice, error));
    profile->filter_flags |= flags[choice];
    return 0;
}

static int read_hosts(const struct node *node, struct profile_access *access,
                      struct error *error)
{
    AUTO_ACCESS_SET listed = {0};

    TRY(access_read_json(node, ACCESS_RULES, &listed, error));
    hosts_take(&listed, &access->hosts);
    hosts_take(&access->rules, &access->hosts);
    access->limits_hosts = node->value || access->hosts.count;
    return listed.count ? node_fail(node, error,
                                    "each rule here must be connect:HOST:PORT")
                        : 0;
}

static int read_exceptions(const struct node *node, struct access_set *set,
                           struct error *error)
{
    TRY(access_read_json(node, ACCESS_RULES, set, error));
    array_each(rule, set) {
        if (!access_can_be_excepted(rule)) {
            return node_fail(node, error,
                             "each rule here must be read:PATH or write:PATH");
        }
    }
    return 0;
}

static int read_access(const struct node *node, struct profile_access *access,
                       struct error *error)
{
    struct node rules = node_member(node, "access");

    access->enforced = rules.value != NULL;
    TRY(access_read_json(&rules, ACCESS_RULES, &access->rules, error));
    TRY(read_hosts(MEMBER(node, "hosts"), access, error));
    TRY(read_exceptions(MEMBER(node, "exceptions"), &access->exceptions,
                        error));
    TRY(access_read_json(MEMBER(node, "eventAccess"), ACCESS_RULES,
                         &access->from_events, error));
    return access_read_json(MEMBER(node, "deniedAccess"), ACCESS_RULES,
                            &access->denied, error);
}

static int read_stage(const struct node *node, void *context,
                      struct error *error)
{
    struct entry_reader reader = *(const struct entry_reader *)context;
    const struct node rules = node_member(node, "syscalls");
    size_t choice = 0;

    TRY(node_object(node, KEYS("from", "syscalls"), error));
    TRY(node_choice(MEMBER(node, "from"), KEYS(PROFILE_FROM_READY), 1, &choice,
                    error));
    if (reader.profile->serving) {
        return node_fail(node, error, "two stages start at the same point");
    }
    if (!rules.value) {
        return node_fail(&rules, error, "missing: expected an array");
    }
    reader.profile = profile_add_stage(reader.profile);
    return node_each(&rules, PROFILE_RULE_LIMIT, entry_read, &reader, error);
}

static int read_extension(const struct node *node, struct entry_reader reader,
                          struct error *error)
{
    struct node newest = node_member(node, "enosysAbove");
    uint64_t number = 0;

    TRY(node_object(node,
                    KEYS("version", "enosysAbove", "ownIds", "syscalls",
                         "access", "eventAccess", "deniedAccess", "hosts",
                         "exceptions", "stages", SETTINGS_KEYS),
                    error));
    if (newest.value) {
        TRY(node_unsigned(&newest, UINT32_MAX, &number, error));
    }
    reader.profile->newest_known = (uint32_t)number;
    TRY(node_flag(MEMBER(node, "ownIds"), &reader.profile->own_ids, error));
    TRY(read_access(node, &reader.profile->access, error));
    TRY(settings_read(node, &reader.profile->settings, error));
    reader.snug_only = true;
    TRY(node_each(MEMBER(node, "syscalls"), PROFILE_RULE_LIMIT, entry_read,
                  &reader, error));
    return node_each(MEMBER(node, "stages"), LIST_LIMIT, read_stage, &reader,
                     error);
}

/* Without one, it is some other file, and its keys are beside the point. */
static bool has_likely_key(const struct node *root, const char *const *keys)
{
    json_object_object_foreach(root->value, name, value) {
        const char *meant = NULL;

        (void)value;
        if (node_key_is_known(name, keys, &meant) || meant) {
            return true;
        }
    }
    return false;
}

static int check_kind(const struct node *root, const char *const *keys,
                      const struct entry_reader *reader, struct error *error)
{
    struct node extension = node_member(root, "x-snug");
    bool has_default = node_member(root, "defaultAction").value;

    if (!has_default && node_member(root, "workloads").value) {
        node_describe(root, error, "this is a trace, not a profile");
        error_advise(error, "make a profile from it with snug gen");
        return -EINVAL;
    }
    if (extension.value) {
        TRY(node_is_object(&extension, error));
        TRY(node_version(MEMBER(&extension, "version"), PROFILE_FORMAT_VERSION,
                         error));
    }
    /* A resource has other keys, which were checked as it was opened. */
    if (!reader->resource && has_likely_key(root, keys)) {
        TRY(notes_check_keys(root, keys, NOTES_ANY, reader->warn, error));
    }
    if (!has_default) {
        node_describe(
            root, error,
            "there is no \"defaultAction\", so this is not a profile");
        error_advise(error, "make a profile with snug trace and snug gen");
        return -EINVAL;
    }
    return 0;
}

static int read_body(const struct node *root, void *context,
                     struct error *error)
{
    const char *const *keys = KEYS(
        "defaultAction", "defaultErrnoRet", "defaultErrno", "architectures",
        "archMap", "flags", "listenerPath", "listenerMetadata", "syscalls",
        "comment", "x-snug", GEN_OPTIONS_KEY);
    struct entry_reader *reader = context;
    struct profile *profile = reader->profile;
    struct node extension = node_member(root, "x-snug");

    TRY(node_is_object(root, error));
    TRY(check_kind(root, keys, reader, error));
    TRY(entry_read_action(root, keys, &profile->default_action, error));
    TRY(read_architectures(root, profile, error));
    TRY(node_each(MEMBER(root, "flags"), LIST_LIMIT, read_flag, profile,
                  error));
    TRY(node_each(MEMBER(root, "syscalls"), PROFILE_RULE_LIMIT, entry_read,
                  reader, error));
    TRY(gen_options_read(MEMBER(root, GEN_OPTIONS_KEY), &profile->options,
                         error));
    return extension.value ? read_extension(&extension, *reader, error) : 0;
}

int profile_read(json_object *document, const char *path, notify_fn *warn,
                 struct profile *profile, struct error *error)
{
    struct entry_reader reader = {.profile = profile,
                                  .warn = warn,
                                  .resource = wrapper_of(document) ==
                                              WRAPPER_KUBERNETES};

    return wrapper_open(document, path, warn, read_body, &reader, error);
}

int profile_load(const char *path, notify_fn *warn, struct profile *profile,
                 struct error *error)
{
    AUTO_JSON *document = NULL;

    TRY(document_load(path, warn, &document, error));
    return profile_read(document, path, warn, profile, error);
}
