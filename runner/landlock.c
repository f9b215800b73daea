/* The definitions are here because distributions' headers lag the kernel. */
#include "runner/landlock.h"

#include "core/access/resolve.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FS_EXECUTE = 0x1,
    FS_WRITE_FILE = 0x2,
    FS_READ_FILE = 0x4,
    FS_READ_DIRECTORY = 0x8,
    /* Removing, and making anything but a device. */
    FS_CHANGE_DIRECTORY = 0x17b0,
    FS_FIRST_RIGHTS = 0x1fff,
    FS_REFER = 0x2000,
    FS_TRUNCATE = 0x4000,
    FS_RESOLVE_UNIX = 0x10000,
    FS_FILE_RIGHTS = 0x14007,

    NET_BIND_TCP = 1,
    NET_CONNECT_TCP = 2,
    NET_BIND_UDP = 4,
    NET_CONNECT_UDP = 8,

    SCOPE_ABSTRACT_SOCKETS = 1,
    SCOPE_SIGNALS = 2,

    RULE_PATH = 1,
    RULE_PORT = 2,
};

struct handled {
    uint64_t files;
    uint64_t network;
    uint64_t scopes;
};

struct ruleset {
    struct handled handled;
    int descriptor;
    struct places places;
    notify_fn *notify;
};

static void ruleset_done(struct ruleset *ruleset)
{
    descriptor_release(&ruleset->descriptor);
    places_done(&ruleset->places);
}

static int add_path(const struct ruleset *ruleset, int handle, uint64_t rights)
{
    struct stat status;

    if (fstat(handle, &status) < 0) {
        return -1;
    }
    const struct __attribute__((packed)) {
        uint64_t rights;
        int32_t handle;
    } rule = {rights & ruleset->handled.files &
                  (S_ISDIR(status.st_mode) ? UINT64_MAX : FS_FILE_RIGHTS),
              handle};
    /* A pipe, as /dev/stdout may be, takes no rule and needs none. */
    if (rule.rights &&
        syscall(SYS_landlock_add_rule, ruleset->descriptor, RULE_PATH, &rule,
                0L) < 0 &&
        errno != EBADFD) {
        return -1;
    }
    return 0;
}

static int add_port(const struct ruleset *ruleset, uint64_t right,
                    uint64_t port)
{
    const uint64_t rule[] = {right, port};

    return right & ruleset->handled.network
               ? (int)syscall(SYS_landlock_add_rule, ruleset->descriptor,
                              RULE_PORT, rule, 0L)
               : 0;
}

static int add_port_rule(const struct ruleset *ruleset, const char *rule)
{
    uint64_t port = strtoul(access_target(rule), NULL, 10);
    bool binds = access_kind(rule) == ACCESS_BIND;

    if (!access_is_udp(rule)) {
        return add_port(ruleset, binds ? NET_BIND_TCP : NET_CONNECT_TCP, port);
    }
    /* Sending from an unbound socket binds it. */
    return binds ? add_port(ruleset, NET_BIND_UDP, port)
                 : add_port(ruleset, NET_CONNECT_UDP, port) ?: add_port(ruleset, NET_BIND_UDP, 0);
}

static int add_rule(const struct ruleset *ruleset, const char *rule)
{
    static const uint64_t rights[ACCESS_KIND_COUNT] = {
        [ACCESS_READ] = FS_READ_FILE | FS_READ_DIRECTORY,
        [ACCESS_LIST] = FS_READ_DIRECTORY,
        [ACCESS_WRITE] =
            FS_WRITE_FILE | FS_TRUNCATE | FS_CHANGE_DIRECTORY | FS_REFER,
        [ACCESS_EXEC] = FS_EXECUTE | FS_READ_FILE,
        [ACCESS_UNIX] = FS_RESOLVE_UNIX,
    };

    if (access_is_port(rule)) {
        return add_port_rule(ruleset, rule);
    }
    if (*access_target(rule) == '@') {
        return 0;
    }
    /* A path that cannot be opened gets no rule, which only confines more. */
    AUTO_CLOSE int handle = access_open(rule, &ruleset->places);
    if (handle == -EXDEV) {
        ruleset->notify("%s is a link that leaves the working directory or "
                        "leads nowhere, and is not granted",
                        rule);
    } else if (handle == -ENOENT && access_kind(rule) == ACCESS_WRITE) {
        ruleset->notify("%s does not exist, and is not granted; make it first, "
                        "or allow its directory",
                        rule);
    }
    return handle < 0 ? 0
                      : add_path(ruleset, handle, rights[access_kind(rule)]);
}

static int start(struct ruleset *ruleset, struct error *error)
{
    ruleset->descriptor =
        (int)syscall(SYS_landlock_create_ruleset, &ruleset->handled,
                     sizeof ruleset->handled, 0L);
    return ruleset->descriptor < 0
               ? error_system(error, "cannot make a Landlock ruleset")
               : 0;
}

static int enter(struct landlock *landlock, const struct ruleset *ruleset,
                 struct error *error)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 ||
        syscall(SYS_landlock_restrict_self, ruleset->descriptor, 0L) < 0) {
        return error_system(error, "cannot apply the Landlock ruleset");
    }
    landlock->files_limited |= ruleset->handled.files != 0;
    return 0;
}

/* Once any ruleset has a file right, each one forbids moves between
 * directories unless it grants them. */
static int enter_with_moves(struct landlock *landlock, struct handled handled,
                            struct error *error)
{
    CLEANUP(ruleset_done)
    struct ruleset ruleset = {.handled = handled, .descriptor = -1};
    AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);

    if (handled.files || landlock->files_limited) {
        ruleset.handled.files |= FS_REFER;
    }
    TRY(start(&ruleset, error));
    if (ruleset.handled.files && add_path(&ruleset, root, FS_REFER) < 0) {
        return error_system(error, "cannot make a Landlock rule");
    }
    return enter(landlock, &ruleset, error);
}

int landlock_scope_signals(struct landlock *landlock, struct error *error)
{
    const struct handled handled = {.scopes = SCOPE_SIGNALS};

    return landlock->abi < LANDLOCK_SCOPES
               ? 0
               : enter_with_moves(landlock, handled, error);
}

int landlock_hide_sockets(struct landlock *landlock, struct error *error)
{
    const struct handled handled = {
        .files = landlock->abi < LANDLOCK_UNIX_PATHS ? 0 : FS_RESOLVE_UNIX,
        .scopes = SCOPE_ABSTRACT_SOCKETS};

    return landlock->abi < LANDLOCK_SCOPES
               ? 0
               : enter_with_moves(landlock, handled, error);
}

static struct handled choose_handled(int abi, const word_list *rules)
{
    struct handled handled = {
        FS_FIRST_RIGHTS | (abi >= LANDLOCK_RENAMES ? FS_REFER : 0) |
            (abi >= LANDLOCK_TRUNCATION ? FS_TRUNCATE : 0) |
            (abi >= LANDLOCK_UNIX_PATHS ? FS_RESOLVE_UNIX : 0),
        (abi >= LANDLOCK_TCP ? NET_BIND_TCP | NET_CONNECT_TCP : 0) |
            (abi >= LANDLOCK_UDP ? NET_BIND_UDP | NET_CONNECT_UDP : 0),
        abi >= LANDLOCK_SCOPES ? SCOPE_ABSTRACT_SOCKETS : 0};

    array_each(rule, rules) {
        handled.scopes = *access_target(*rule) == '@' ? 0 : handled.scopes;
    }
    return handled;
}

/* Opening /dev/stderr and its like gives no more than the descriptor does. */
static int add_streams(const struct ruleset *ruleset, struct error *error)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        int flags = fcntl(stream, F_GETFL);
        int mode = flags & O_ACCMODE;
        uint64_t rights =
            (mode == O_RDONLY || mode == O_RDWR ? FS_READ_FILE : 0) |
            (mode == O_WRONLY || mode == O_RDWR ? FS_WRITE_FILE | FS_TRUNCATE
                                                : 0);
        struct stat status;

        if (fstat(stream, &status) == 0 && !(flags & O_PATH) &&
            !S_ISDIR(status.st_mode) && add_path(ruleset, stream, rights) < 0) {
            return error_system(error, "cannot make a Landlock rule");
        }
    }
    return 0;
}

int landlock_apply(struct landlock *landlock, const word_list *rules,
                   notify_fn *notify, struct error *error)
{
    CLEANUP(ruleset_done)
    struct ruleset ruleset = {.handled = choose_handled(landlock->abi, rules),
                              .descriptor = -1,
                              .notify = notify};

    places_find(&ruleset.places, NULL);
    TRY(start(&ruleset, error));
    TRY(add_streams(&ruleset, error));
    array_each(rule, rules) {
        if (add_rule(&ruleset, *rule) < 0) {
            return error_system(error, "cannot apply the rule %s", *rule);
        }
    }
    return enter(landlock, &ruleset, error);
}
