#include "gen/formats/selinux_grants.h"

#include "lib/access/notation.h"
#include "lib/access/resolve.h"
#include "lib/util/file.h"

#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#define READS "ioctl lock open read"
#define WRITES "append ioctl lock open write"
#define MANAGES "create link rename setattr unlink"

/* A library is only read, so reading includes mapping it as code. */
static const struct {
    const char *name;
    mode_t mode;
    const char *permissions[ACCESS_KIND_COUNT];
} classes[OBJECT_COUNT] = {
    {"dir",
     S_IFDIR,
     {[ACCESS_READ] = READS " watch",
      [ACCESS_LIST] = READS " watch",
      [ACCESS_WRITE] = "add_name create remove_name rename reparent rmdir "
                       "setattr write"}},
    {"file",
     S_IFREG,
     {[ACCESS_READ] = READS " execute map watch",
      [ACCESS_WRITE] = WRITES " " MANAGES,
      [ACCESS_EXEC] = READS " entrypoint execute execute_no_trans map"}},
    {"lnk_file", S_IFLNK, {[ACCESS_WRITE] = MANAGES}},
    {"fifo_file",
     S_IFIFO,
     {[ACCESS_READ] = READS, [ACCESS_WRITE] = WRITES " " MANAGES}},
    {"sock_file",
     S_IFSOCK,
     {[ACCESS_WRITE] = MANAGES, [ACCESS_UNIX] = "write"}},
    {"chr_file",
     S_IFCHR,
     {[ACCESS_READ] = READS " map", [ACCESS_WRITE] = WRITES}},
    {"blk_file", S_IFBLK, {[ACCESS_READ] = READS, [ACCESS_WRITE] = WRITES}},
    {"tcp_socket",
     0,
     {[ACCESS_CONNECT] = "name_connect", [ACCESS_BIND] = "name_bind"}},
    {"udp_socket", 0, {[ACCESS_BIND] = "name_bind"}},
};

bool grants_contain(const grant_list *grants, struct grant wanted)
{
    array_each(grant, grants) {
        if (grant->kind == wanted.kind && grant->class == wanted.class &&
            string_equal(grant->type, wanted.type)) {
            return true;
        }
    }
    return false;
}

/* The domain may write to any terminal, and lacks only the right to open one.
 */
bool grants_allow(const grant_list *grants, struct grant wanted)
{
    struct grant including = wanted;

    if (wanted.kind == ACCESS_READ) {
        including.kind = ACCESS_EXEC;
    } else if (wanted.class == OBJECT_CHARACTER_DEVICE) {
        including.kind = ACCESS_READ;
    }
    return grants_contain(grants, wanted) || grants_contain(grants, including);
}

bool grants_add(grant_list *grants, struct grant grant)
{
    const bool is_new = classes[grant.class].permissions[grant.kind] &&
                        !grants_contain(grants, grant);

    if (is_new) {
        *array_push(grants) = grant;
    }
    return is_new;
}

struct search {
    enum access_kind kind;
    grant_list *grants;
    strv *strays;
};

/* A new file takes its directory's type. All disks share one type. */
static void add_file(const struct typed_file *file, void *context)
{
    const struct search *search = context;
    bool is_new = false;

    for (enum object_class i = 0; i < OBJECT_COUNT; i++) {
        if (classes[i].mode == file->mode ||
            (S_ISDIR(file->mode) && i <= OBJECT_SOCKET)) {
            is_new |= grants_add(search->grants,
                                 (struct grant){search->kind, i, file->type});
        }
    }
    if (is_new && (file->is_stray || S_ISBLK(file->mode))) {
        AUTO_FREE char *shown = path_escape(file->path);

        *array_push(search->strays) =
            string_format("%s (as on %s)", file->type, shown);
    }
}

static enum object_class class_of_port(const struct access_rule *rule)
{
    return rule->protocol == IPPROTO_TCP ? OBJECT_TCP_PORT : OBJECT_UDP_PORT;
}

void grants_find(struct selinux_types *types, const struct access_rule *rule,
                 grant_list *grants, strv *strays)
{
    struct search search = {rule->kind, grants, strays};
    const mode_t mode = rule->kind == ACCESS_UNIX ? S_IFSOCK : S_IFREG;
    AUTO_FREE char *path = access_path(rule, &(struct base_dirs){0});
    const char *type = NULL;

    for (int port = rule->ports.first ?: 1; port <= rule->ports.last; port++) {
        type = types_of_port(types, rule->protocol, (uint16_t)port);
        grants_add(grants,
                   (struct grant){rule->kind, class_of_port(rule), type});
    }
    if (path && access(path, F_OK) == 0) {
        types_walk(types, path, add_file, &search);
    } else if (path && (type = types_of_new_file(types, path, mode))) {
        add_file(&(struct typed_file){path, type, mode, false}, &search);
    }
}

char *grant_format_permissions(const struct grant *grant)
{
    return string_format("%s (%s)", classes[grant->class].name,
                         classes[grant->class].permissions[grant->kind]);
}
