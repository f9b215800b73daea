/* A rule that allows a file, port or Unix socket. A trace records each use of
 * one in the same form. notation.h has the form that people write. */
#pragma once

#include "lib/util/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum access_kind {
    ACCESS_READ,
    ACCESS_LIST, /* the names in a directory, but not the files */
    ACCESS_WRITE,
    ACCESS_EXEC,
    ACCESS_UNIX,
    ACCESS_CONNECT,
    ACCESS_BIND,
    /* Only in a trace. A rule allows these by writing to the directory. */
    ACCESS_CREATE,
    ACCESS_REMOVE,
    /* Only in a trace, and no use in themselves. */
    ACCESS_VANISHED,  /* a temporary name, such as one gone at the end */
    ACCESS_MOVE,      /* a file was renamed or linked into another directory */
    ACCESS_MOVE_TREE, /* so was a directory */
    ACCESS_LINK,      /* a link whose target a daemon may replace */
    ACCESS_KIND_COUNT,
};

/* What a path starts from. The first three are variables. */
enum access_base {
    BASE_PWD,
    BASE_HOME,
    BASE_TMPDIR,
    BASE_ROOT,
    BASE_ABSTRACT, /* the namespace of abstract Unix sockets */
    BASE_NONE,     /* for a port */
    BASE_COUNT,
};

enum {
    VARIABLE_COUNT = BASE_ROOT,
    ACCESS_USE_LIMIT = 200000,
    ACCESS_RULE_LIMIT = 4096,
};

/* A rule on this directory is one on all POSIX message queues. */
#define QUEUE_DIRECTORY "/dev/mqueue"

extern const char *const access_kind_names[ACCESS_KIND_COUNT];
extern const char *const access_base_names[BASE_COUNT]; /* "$PWD" */

struct port_range {
    uint16_t first;
    uint16_t last;
};

struct access_rule {
    enum access_kind kind;
    enum access_base base;
    /* Below the base: "/a/b", or "" for the base itself. Never NULL. */
    char *path;
    char *destination; /* of a move or link: an absolute path; else NULL */
    char *host;        /* of a host rule, as hosts.h spells it; else NULL */
    struct port_range ports;
    uint8_t protocol; /* IPPROTO_TCP or IPPROTO_UDP for a port, or zero */
};

/* The variables' values, as real paths. Any may be NULL. */
struct base_dirs {
    char *paths[VARIABLE_COUNT];
};

#define AUTO_ACCESS CLEANUP(access_done) struct access_rule
#define AUTO_BASE_DIRS CLEANUP(base_dirs_done) struct base_dirs

/* Those of this process; the home directory may be given instead. */
void base_dirs_find(struct base_dirs *ret_dirs, const char *home);
void base_dirs_done(struct base_dirs *dirs);

/* Each of these six makes a rule that the caller releases. */
struct access_rule access_of_path(enum access_kind kind, const char *absolute);
struct access_rule access_of_ports(enum access_kind kind,
                                   struct port_range ports, uint8_t protocol);
struct access_rule access_copy(const struct access_rule *rule);
/* The least rule that allows a use. */
struct access_rule access_need(const struct access_rule *use);
/* The same rule, with a variable in place of its directory where one fits. */
struct access_rule access_abbreviate(const struct access_rule *rule,
                                     const struct base_dirs *dirs);
/* The reverse. It follows no link. */
struct access_rule access_expand(const struct access_rule *rule,
                                 const struct base_dirs *dirs);
void access_done(struct access_rule *rule);

/* A view of the rule with another kind. It shares the rule's path. */
struct access_rule access_as(const struct access_rule *rule,
                             enum access_kind kind);
/* Makes it a rule for the parent directory. Returns false at the base. */
bool access_go_up(struct access_rule *rule);
/* Returns a new absolute path, or NULL for a port, an abstract socket, or a
 * variable that has no value. */
char *access_path(const struct access_rule *rule, const struct base_dirs *dirs);

/* Whether its path is absolute and matches. A star may stand for slashes. */
bool access_matches(const struct access_rule *rule, const char *glob);
/* Whether a member of a trace's list asks for a right of its own. */
bool access_is_use(const struct access_rule *rule);
/* Whether a mount can cut it out of a grant. */
bool access_can_be_excepted(const struct access_rule *rule);
bool access_is_range(const struct access_rule *rule);
bool access_is_engine_socket(const struct access_rule *rule);
bool path_is_nscd_socket(const char *path);
/* For qsort. The rules below a directory come together, after its own. */
int access_compare(const void *first, const void *second);
