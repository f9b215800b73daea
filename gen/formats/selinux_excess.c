#include "gen/formats/selinux_excess.h"

#include "lib/access/notation.h"
#include "lib/util/file.h"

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
    AUTO_STRV named = {0};
    AUTO_STRV wide = {0};

    array_each(place, places) {
        AUTO_FREE char *any = string_format("%s/any-name", *place);
        AUTO_FREE char *real = file_resolve(*place, true);
        AUTO_ACCESS whole = access_of_path(kind, real);
        const char *type = types_of_new_file(translation->types, any, S_IFREG);

        if (type && string_equal(real, *place) &&
            grants_contain(translation->grants,
                           (struct grant){kind, OBJECT_FILE, type}) &&
            !access_set_covers(translation->rules, &whole) &&
            strv_add(&named, type)) {
            AUTO_FREE char *shown = path_escape(real);

            *array_push(&wide) = string_format("%s (as in %s)", type, shown);
        }
    }
    format_warn(translation->job, &wide, what);
}

static void warn_of_wide_sockets(const struct translation *translation)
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
    }
    array_each(line, &wide) {
        translation->job->warn("SELinux also allows %s", *line);
    }
}

void excess_warn(const struct translation *translation)
{
    AUTO_STRSET places = {0};

    list_places(translation->rules, &places);
    warn_of_wide_files(translation, &places.list, ACCESS_READ);
    warn_of_wide_files(translation, &places.list, ACCESS_WRITE);
    warn_of_wide_files(translation, &places.list, ACCESS_EXEC);
    warn_of_wide_sockets(translation);
}
