/* The definitions are here because distributions' headers lag the kernel. */
#include "runner/landlock.h"

#include "lib/access/notation.h"
#include "lib/access/ports.h"
#include "lib/access/resolve.h"
#include "lib/access/streams.h"

#include <fcntl.h>
#include <netinet/in.h>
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
    struct base_dirs dirs;
    notify_fn *notify;
};

static void ruleset_done(struct ruleset *ruleset)
{
    descriptor_release(&ruleset->descriptor);
    base_dirs_done(&ruleset->dirs);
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

static uint64_t port_right(const struct access_rule *rule)
{
    bool binds = rule->kind == ACCESS_BIND;

    if (rule->protocol == IPPROTO_TCP) {
        return binds ? NET_BIND_TCP : NET_CONNECT_TCP;
    }
    return binds ? NET_BIND_UDP : NET_CONNECT_UDP;
}

/* Landlock has no ranges, so each port costs a call. */
static int add_port_rule(const struct ruleset *ruleset,
                         const struct access_rule *rule)
{
    uint64_t right = port_right(rule);

    for (uint64_t port = rule->ports.first; port <= rule->ports.last; port++) {
        TRY(add_port(ruleset, right, port));
    }
    /* Sending from an unbound socket binds it. */
    return right == NET_CONNECT_UDP ? add_port(ruleset, NET_BIND_UDP, 0) : 0;
}

static int add_rule(const struct ruleset *ruleset,
                    const struct access_rule *rule)
{
    static const uint64_t rights[ACCESS_KIND_COUNT] = {
        [ACCESS_READ] = FS_READ_FILE | FS_READ_DIRECTORY,
        [ACCESS_LIST] = FS_READ_DIRECTORY,
        [ACCESS_WRITE] =
            FS_WRITE_FILE | FS_TRUNCATE | FS_CHANGE_DIRECTORY | FS_REFER,
        [ACCESS_EXEC] = FS_EXECUTE | FS_READ_FILE,
        [ACCESS_UNIX] = FS_RESOLVE_UNIX,
    };

    if (rule->protocol) {
        return add_port_rule(ruleset, rule);
    }
    if (rule->base == BASE_ABSTRACT) {
        return 0;
    }
    /* A path that cannot be opened gets no rule, which only confines more. */
    AUTO_CLOSE int handle = access_open(rule, &ruleset->dirs);
    AUTO_FREE char *name = access_format(rule);
    if (handle == -EXDEV) {
        ruleset->notify("%s is a link that leaves the working directory or "
                        "leads nowhere, and is not granted",
                        name);
    } else if (access_matches(rule, QUEUE_DIRECTORY) &&
               !access_reaches_queues()) {
        ruleset->notify("%s is for message queues, and " QUEUE_ADVICE, name);
    } else if (handle == -ENOENT && rule->kind == ACCESS_WRITE) {
        ruleset->notify("%s does not exist, and is not granted; make it first, "
                        "or allow its directory",
                        name);
    }
    return handle < 0 ? 0 : add_path(ruleset, handle, rights[rule->kind]);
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

static int enter(const struct ruleset *ruleset, struct error *error)
{
    return syscall(SYS_landlock_restrict_self, ruleset->descriptor, 0L) < 0
               ? error_system(error, "cannot apply the Landlock ruleset")
               : 0;
}

/* Once any ruleset handles a file right, each one forbids moving a file to
 * another directory, unless it grants FS_REFER. */
static int enter_allowing_moves(struct handled handled, bool files_handled,
                                struct error *error)
{
    CLEANUP(ruleset_done)
    struct ruleset ruleset = {.handled = handled, .descriptor = -1};
    AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);

    ruleset.handled.files |= files_handled ? FS_REFER : 0;
    TRY(start(&ruleset, error));
    if (files_handled && add_path(&ruleset, root, FS_REFER) < 0) {
        return error_system(error, "cannot make a Landlock rule");
    }
    return enter(&ruleset, error);
}

static bool hides_socket_paths(const struct plan *plan)
{
    return plan->hides_sockets &&
           plan->host.landlock_abi >= LANDLOCK_UNIX_PATHS;
}

int landlock_hide_sockets(const struct plan *plan, struct error *error)
{
    const struct handled handled = {
        .files = hides_socket_paths(plan) ? FS_RESOLVE_UNIX : 0,
        .scopes = SCOPE_ABSTRACT_SOCKETS};

    return enter_allowing_moves(handled, hides_socket_paths(plan), error);
}

int landlock_scope_signals(const struct plan *plan, struct error *error)
{
    return enter_allowing_moves((struct handled){.scopes = SCOPE_SIGNALS},
                                plan->limits_access || hides_socket_paths(plan),
                                error);
}

static struct handled choose_handled(const struct plan *plan,
                                     const struct access_set *rules)
{
    const int abi = plan->host.landlock_abi;
    struct handled handled = {
        FS_FIRST_RIGHTS | (abi >= LANDLOCK_RENAMES ? FS_REFER : 0) |
            (abi >= LANDLOCK_TRUNCATION ? FS_TRUNCATE : 0) |
            (abi >= LANDLOCK_UNIX_PATHS ? FS_RESOLVE_UNIX : 0),
        (abi >= LANDLOCK_TCP ? NET_BIND_TCP | NET_CONNECT_TCP : 0) |
            (abi >= LANDLOCK_UDP ? NET_BIND_UDP | NET_CONNECT_UDP : 0),
        abi >= LANDLOCK_SCOPES ? SCOPE_ABSTRACT_SOCKETS : 0};

    array_each(rule, rules) {
        handled.scopes = rule->base == BASE_ABSTRACT ? 0 : handled.scopes;
        /* To allow every port, it is quicker not to limit them. */
        if (rule->ports.first == 0 && rule->ports.last == UINT16_MAX) {
            handled.network &= ~port_right(rule);
        }
    }
    handled.network = plan->limits_hosts ? 0 : handled.network;
    return handled;
}

/* Opening /dev/stderr and its like gives no more than the descriptor does. */
static int add_streams(const struct ruleset *ruleset, struct error *error)
{
    AUTO_STREAMS streams = streams_find();

    array_each(stream, &streams) {
        uint64_t rights = (stream->reads ? FS_READ_FILE : 0) |
                          (stream->writes ? FS_WRITE_FILE | FS_TRUNCATE : 0);

        if (add_path(ruleset, stream->descriptor, rights) < 0) {
            return error_system(error, "cannot make a Landlock rule");
        }
    }
    return 0;
}

/* mq_open goes through a mount of the kernel's own, which no directory is
 * above. So a rule that covers the queues is repeated on them. */
static void add_queue_rules(const struct access_set *given,
                            struct access_set *rules)
{
    static const enum access_kind kinds[] = {ACCESS_READ, ACCESS_WRITE};

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        AUTO_ACCESS queues = access_of_path(kinds[i], QUEUE_DIRECTORY);

        if (access_set_covers(given, &queues) && access_reaches_queues()) {
            access_set_push(rules, &queues);
        }
    }
}

/* Paths stay as they are, since one below another may be a link. */
static struct access_set list_rules(const struct access_set *given)
{
    struct access_set rules = {0};

    array_each(rule, given) {
        if (rule->protocol) {
            ports_join(&rules, rule);
        } else {
            access_set_push(&rules, rule);
        }
    }
    add_queue_rules(given, &rules);
    return rules;
}

int landlock_limit_access(const struct plan *plan, notify_fn *notify,
                          struct error *error)
{
    AUTO_ACCESS_SET rules = list_rules(&plan->access);
    CLEANUP(ruleset_done)
    struct ruleset ruleset = {.handled = choose_handled(plan, &rules),
                              .descriptor = -1,
                              .notify = notify};

    base_dirs_find(&ruleset.dirs, NULL);
    TRY(start(&ruleset, error));
    TRY(add_streams(&ruleset, error));
    array_each(rule, &rules) {
        AUTO_FREE char *name = access_format(rule);

        if (add_rule(&ruleset, rule) < 0) {
            return error_system(error, "cannot apply the rule %s", name);
        }
    }
    return enter(&ruleset, error);
}
