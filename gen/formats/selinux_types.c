#include "gen/formats/selinux_types.h"

#include "lib/util/file.h"
#include "lib/util/library.h"

#include <fnmatch.h>
#include <fts.h>
#include <glob.h>
#include <libgen.h>
#include <netinet/in.h>
#include <selinux/label.h>
#include <selinux/selinux.h>
#include <sepol/policydb.h>
#include <sepol/ports.h>
#include <string.h>

struct selinux_types {
    struct selabel_handle *file_contexts;
    bool enabled;
    struct strset names; /* owns every type that is handed out */
    const char *tcp[UINT16_MAX + 1];
    const char *udp[UINT16_MAX + 1];
};

static char *keep(struct selinux_types *types, const char *type)
{
    array_each(name, &types->names.list) {
        if (string_equal(*name, type)) {
            return *name;
        }
    }
    strset_add(&types->names, type);
    return types->names.list.items[types->names.list.count - 1];
}

/* A foreign file system can hold any label, so only a policy's spelling passes.
 */
static char *type_in(struct selinux_types *types, const char *context)
{
    char type[256];

    return sscanf(context, "%*[^:]:%*[^:]:%255[A-Za-z0-9_.-]", type) == 1
               ? keep(types, type)
               : NULL;
}

/* As in the kernel, the first entry that holds a port decides. */
static int add_ports(const sepol_port_t *entry, void *context)
{
    struct selinux_types *types = context;
    const int protocol = sepol_port_get_proto(entry);
    const char **table = protocol == SEPOL_PROTO_TCP   ? types->tcp
                         : protocol == SEPOL_PROTO_UDP ? types->udp
                                                       : NULL;
    const char *type =
        keep(types, sepol_context_get_type(sepol_port_get_con(entry)));

    for (int port = sepol_port_get_low(entry);
         table && port <= sepol_port_get_high(entry); port++) {
        table[port] = table[port] ?: type;
    }
    return 0;
}

static int read_ports(struct selinux_types *types, const char *path,
                      struct error *error)
{
    AUTO_STRBUF image = {0};
    sepol_policy_file_t *file = NULL;
    sepol_policydb_t *policy = NULL;

    TRY(file_read(path, &image, error));
    sepol_handle_t *handle = memory_checked(sepol_handle_create());
    sepol_policy_file_create(&file);
    sepol_policydb_create(&policy);
    sepol_policy_file_set_handle(memory_checked(file), handle);
    sepol_policy_file_set_mem(file, image.data, image.length);
    bool read = sepol_policydb_read(memory_checked(policy), file) == 0 &&
                sepol_port_iterate(handle, policy, add_ports, types) == 0;
    sepol_policydb_free(policy);
    sepol_policy_file_free(file);
    sepol_handle_destroy(handle);
    if (!read) {
        error_describe(error, 0, "%s is no SELinux policy that libsepol reads",
                       path);
        error_advise(error, "rebuild it with semodule -B");
        return -EINVAL;
    }
    return 0;
}

/* The file's name ends in the version of its format. */
static char *find_policy(void)
{
    AUTO_FREE char *pattern =
        string_format("%s.[0-9][0-9]", selinux_binary_policy_path());
    char *newest = NULL;
    glob_t found;

    if (glob(pattern, 0, NULL, &found) == 0) {
        newest = string_copy(found.gl_pathv[found.gl_pathc - 1]);
        globfree(&found);
    }
    return newest;
}

int types_open(struct selinux_types **ret_types, notify_fn *warn,
               struct error *error)
{
    TRY(library_load(LIBRARY_SELINUX, error));
    AUTO_FREE char *policy = find_policy();
    if (!policy) {
        error_describe(error, 0,
                       "there is no SELinux policy in %s to look types up in",
                       selinux_policy_root());
        error_advise(error,
                     "run gen on the machine that is to load the module");
        return -ENOENT;
    }
    TRY(library_load(LIBRARY_SEPOL, error));
    struct selinux_types *types = *ret_types =
        memory_checked(calloc(1, sizeof *types));
    types->enabled = is_selinux_enabled() > 0;
    if (!types->enabled) {
        warn("SELinux is off here, so the module may lack types, such as those "
             "of /proc and /tmp; run gen again once it is on");
    }
    types->file_contexts = selabel_open(SELABEL_CTX_FILE, NULL, 0);
    if (!types->file_contexts) {
        int result =
            error_system(error, "cannot read %s", selinux_file_context_path());
        error_advise(error, "rebuild it with semodule -B");
        return result;
    }
    return read_ports(types, policy, error);
}

void types_close(struct selinux_types **types)
{
    if (!*types) {
        return;
    }
    if ((*types)->file_contexts) {
        selabel_close((*types)->file_contexts);
    }
    strset_done(&(*types)->names);
    free(TAKE(*types, NULL));
}

static char *type_of_name(struct selinux_types *types, const char *path,
                          mode_t mode)
{
    AUTO_FREE char *context = NULL;

    return selabel_lookup_raw(types->file_contexts, &context, path,
                              (int)mode) == 0
               ? type_in(types, context)
               : NULL;
}

static char *type_of_file(struct selinux_types *types, const char *path,
                          mode_t mode)
{
    AUTO_FREE char *context = NULL;

    if (!types->enabled) {
        return type_of_name(types, path, mode);
    }
    return lgetfilecon_raw(path, &context) > 0 ? type_in(types, context) : NULL;
}

const char *types_of_parent(struct selinux_types *types, const char *path)
{
    AUTO_FREE char *copy = string_copy(path);

    return type_of_file(types, dirname(copy), S_IFDIR);
}

const char *types_of_new_file(struct selinux_types *types, const char *path,
                              mode_t mode)
{
    return type_of_name(types, path, mode) ?: types_of_parent(types, path);
}

const char *types_of_port(const struct selinux_types *types, uint8_t protocol,
                          uint16_t port)
{
    return (protocol == IPPROTO_TCP ? types->tcp : types->udp)[port]
               ?: "port_t";
}

static bool is_passed_over(const struct selinux_types *types,
                           const FTSENT *entry, const char *own_process)
{
    const mode_t mode = entry->fts_statp->st_mode;
    const char *path = entry->fts_path;

    if (fnmatch("/proc/[0-9]*", path, 0) == 0) {
        return !path_within(path, own_process);
    }
    if (entry->fts_level == FTS_ROOTLEVEL) {
        return false;
    }
    /* The policy forbids a grant on what /proc keeps for root, such as kcore.
     */
    if (path_within(path, "/proc")) {
        return !(mode & S_IROTH);
    }
    /* Matching each name in /usr would take a minute. */
    return !types->enabled && S_ISREG(mode) && !(mode & S_IXUSR);
}

/* The kernel's own file systems have no names in the policy. */
static bool is_stray(struct selinux_types *types, const FTSENT *entry,
                     const struct typed_file *file)
{
    return file->type != entry->fts_parent->fts_pointer &&
           !path_within(file->path, "/proc") &&
           !path_within(file->path, "/sys") &&
           file->type != type_of_name(types, file->path, file->mode);
}

void types_walk(struct selinux_types *types, const char *path, type_fn *visit,
                void *context)
{
    AUTO_FREE char *own_process = file_resolve("/proc/self", true);
    const char *own_domain = type_of_file(types, own_process, S_IFDIR);
    AUTO_FREE char *root = string_copy(path);
    FTS *walk = memory_checked(
        fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));

    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DP || entry->fts_info == FTS_NS ||
            entry->fts_info == FTS_ERR) {
            continue;
        }
        if (is_passed_over(types, entry, own_process)) {
            fts_set(walk, entry, FTS_SKIP);
            continue;
        }
        struct typed_file file = {.path = entry->fts_path,
                                  .mode = entry->fts_statp->st_mode & S_IFMT};

        entry->fts_pointer = type_of_file(types, file.path, file.mode);
        if ((file.type = entry->fts_pointer)) {
            file.is_stray = is_stray(types, entry, &file);
            file.type = file.type == own_domain ? "self" : file.type;
            visit(&file, context);
        }
    }
    fts_close(walk);
}
