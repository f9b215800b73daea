#include "gen/formats/selinux_excess.h"

#include "lib/access/breadth.h"
#include "lib/access/notation.h"
#include "lib/access/ports.h"
#include "lib/util/file.h"

#include <dirent.h>
#include <glob.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/stat.h>

/* Other files of a type are likeliest above a rule, or near the root. */
static void list_places(const struct access_set *rules, struct strset *places)
{
    glob_t found;

    array_each(rule, rules) {
        for (size_t end = 1; rule->base == BASE_ROOT && *rule->path; end++) {
            end += strcspn(rule->path + end, "/");
            if (!rule->path[end]) {
                break;
            }
            AUTO_FREE char *above = string_format("%.*s", (int)end, rule->path);
            strset_add(places, above);
        }
    }
    if (glob("/{*,*/*}", GLOB_BRACE, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++) {
            struct stat status;

            if (lstat(found.gl_pathv[i], &status) == 0 &&
                S_ISDIR(status.st_mode)) {
                strset_add(places, found.gl_pathv[i]);
            }
        }
        globfree(&found);
    }
}

static void warn_of_wide_files(const struct translation *translation,
                               const strv *places, enum access_kind kind)
{
    AUTO_FREE char *what = string_format(
        "SELinux grants by type, so %s: covers all files of these",
        access_kind_names[kind]);
    const bool lists = kind == ACCESS_LIST;
    AUTO_STRV named = {0};
    AUTO_STRV wide = {0};

    array_each(place, places) {
        AUTO_FREE char *any = string_format("%s/any-name", *place);
        AUTO_FREE char *real = file_resolve(*place, true);
        AUTO_ACCESS whole = access_of_path(kind, real);
        const char *type =
            lists ? types_of_parent(translation->types, any)
                  : types_of_new_file(translation->types, any, S_IFREG);

        if (type && string_equal(real, *place) &&
            grants_contain(
                translation->grants,
                (struct grant){kind, lists ? OBJECT_DIRECTORY : OBJECT_FILE,
                               type}) &&
            !access_set_covers(translation->rules, &whole) &&
            strv_add(&named, type)) {
            AUTO_FREE char *shown = path_escape(real);

            *array_push(&wide) = string_format("%s (as in %s)", type, shown);
        }
    }
    format_warn(translation->job, &wide, what);
}

/* A file with a type of its own, such as shadow_t, may share it with a few
 * beside it. */
static void warn_of_siblings(const struct translation *translation,
                             const struct access_rule *rule)
{
    struct selinux_types *types = translation->types;
    AUTO_ACCESS parent = access_copy(rule);
    AUTO_STRV siblings = {0};
    struct stat status;

    if (rule->base != BASE_ROOT || stat(rule->path, &status) < 0 ||
        !S_ISREG(status.st_mode) || !access_go_up(&parent)) {
        return;
    }
    AUTO_FREE char *any = string_format("%s/any-name", parent.path);
    const char *type = types_of_new_file(types, rule->path, S_IFREG);
    DIR *directory = type && type != types_of_new_file(types, any, S_IFREG)
                         ? opendir(*parent.path ? parent.path : "/")
                         : NULL;
    if (!directory) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(directory));) {
        AUTO_FREE char *path =
            string_format("%s/%s", parent.path, entry->d_name);
        AUTO_ACCESS need = access_of_path(rule->kind, path);

        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            types_of_new_file(types, path, S_IFREG) == type &&
            !access_set_covers(translation->rules, &need)) {
            *array_push(&siblings) = path_escape(path);
        }
    }
    closedir(directory);
    strv_sort(&siblings);
    AUTO_FREE char *written = access_format(rule);
    AUTO_FREE char *what =
        string_format("%s also covers these, of %s", written, type);
    format_warn(translation->job, &siblings, what);
}

static bool reads_terminal(const struct access_rule *rule)
{
    static const char *const terminals[] = {
        "/",          "/dev", "/dev/console", "/dev/pts", "/dev/pts/*",
        "/dev/tty?*", NULL};

    return rule->kind == ACCESS_READ && access_find_glob(rule, terminals, 0);
}

static void warn_of_ports_and_devices(const struct translation *translation)
{
    AUTO_STRV wide = {0};

    array_each(grant, translation->grants) {
        const uint8_t protocol =
            grant->class == OBJECT_TCP_PORT ? IPPROTO_TCP : IPPROTO_UDP;
        size_t more = 0;

        for (int port = 1;
             grant->class >= OBJECT_TCP_PORT && port <= UINT16_MAX; port++) {
            AUTO_ACCESS need = access_of_ports(
                grant->kind,
                (struct port_range){(uint16_t)port, (uint16_t)port}, protocol);

            more += types_of_port(translation->types, protocol,
                                  (uint16_t)port) == grant->type &&
                    !access_set_covers(translation->rules, &need);
        }
        if (more) {
            *array_push(&wide) = string_format(
                "%s: %zu more port%s of %s", access_kind_names[grant->kind],
                more, string_plural(more), grant->type);
        }
    }
    array_each(rule, translation->rules) {
        if (rule->kind == ACCESS_UNIX) {
            strv_add(&wide, "unix: every socket of a granted type or with an "
                            "abstract name");
        }
        if (rule->protocol == IPPROTO_UDP) {
            strv_add(&wide, "connect: every UDP port");
        }
        if (rule->kind == ACCESS_BIND) {
            strv_add(&wide, "bind: every port of the kernel's own range");
        }
        const struct access_rule writing = access_as(rule, ACCESS_WRITE);
        if (reads_terminal(rule) &&
            !access_set_covers(translation->rules, &writing)) {
            strv_add(&wide, "write: every terminal that the tool may read");
        }
    }
    array_each(line, &wide) {
        translation->job->warn("SELinux also allows %s", *line);
    }
}

void excess_warn(const struct translation *translation)
{
    AUTO_STRSET places = {0};

    list_places(translation->rules, &places);
    for (enum access_kind kind = 0; kind <= ACCESS_EXEC; kind++) {
        warn_of_wide_files(translation, &places.list, kind);
    }
    array_each(rule, translation->rules) {
        warn_of_siblings(translation, rule);
    }
    warn_of_ports_and_devices(translation);
}

/* SELinux checks no type on a UDP send, on a bind in the kernel's own range, or
 * on an abstract socket. */
static bool opens(const struct access_rule *rule,
                  const struct access_rule *denied)
{
    AUTO_ACCESS free_ports =
        access_of_ports(ACCESS_BIND, ports_of_kernel(), rule->protocol);

    switch (denied->kind) {
    case ACCESS_CONNECT:
        return denied->protocol == IPPROTO_UDP && rule->protocol == IPPROTO_UDP;
    case ACCESS_BIND:
        return rule->kind == ACCESS_BIND && ports_overlap(&free_ports, denied);
    default:
        return denied->base == BASE_ABSTRACT && rule->kind == ACCESS_UNIX;
    }
}

int excess_check_denied(const struct access_set *rules,
                        const struct access_rule *denied, struct error *error)
{
    array_each(rule, rules) {
        if (opens(rule, denied)) {
            AUTO_FREE char *written = access_format(denied);
            AUTO_FREE char *cause = access_format(rule);

            error_describe(error, 0,
                           "%s is denied, but under SELinux %s allows it too",
                           written, cause);
            error_advise(error, "deny both, or neither");
            return -EINVAL;
        }
    }
    return 0;
}
