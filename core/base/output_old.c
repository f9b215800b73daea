/* Reading and keeping the file that an output replaces. */
#include "core/base/file.h"
#include "core/base/folder.h"
#include "core/base/output_parts.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    NUMBER_LIMIT = 999
};

static bool read_regular(int folder, const char *name, struct text *content)
{
    struct error ignored;
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISREG(status.st_mode) || status.st_size == 0) {
        return false;
    }
    AUTO_CLOSE int file =
        openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (status.st_size > FILE_SIZE_LIMIT ||
        file_read_descriptor(file, name, content, &ignored) < 0) {
        text_done(content);
    }
    return true;
}

bool output_read_old(const struct output *output, struct text *content)
{
    AUTO_SITE site = {.folder = -1};
    struct error ignored;

    return output->path && site_open(output, &site, &ignored) == 0 &&
           read_regular(site.folder, site.name, content);
}

static bool is_kept_as(const struct site *site, const char *name)
{
    AUTO_TEXT old = {0};
    AUTO_TEXT kept = {0};

    return read_regular(site->folder, name, &kept) && kept.length &&
           read_regular(site->folder, site->name, &old) &&
           old.length == kept.length &&
           memcmp(old.data, kept.data, old.length) == 0;
}

/* Where a second link is not allowed, the file moves. */
static int link_old(const struct site *site, const char *name,
                    struct error *error)
{
    return linkat(site->folder, site->name, site->folder, name, 0) == 0 ||
                   (errno != EEXIST &&
                    site_move(site->folder, site->name, name, false) == 0)
               ? 0
               : error_system(error, "cannot keep the old %s",
                              site->output->name);
}

static int make_numbered(const struct output *output, bool old,
                         const struct text *content, char **ret_path,
                         struct error *error)
{
    AUTO_SITE site = {.folder = -1};
    int result = -EEXIST;

    TRY(site_open(output, &site, error));
    for (int number = 1; result == -EEXIST && number <= NUMBER_LIMIT;
         number++) {
        AUTO_FREE char *name = string_format(
            "%.*s.%d", NAME_MAX - (int)strlen(".999"), site.name, number);
        const struct site fresh = {.output = output,
                                   .folder = site.folder,
                                   .name = name,
                                   .model = old ? site.name : NULL};

        /* A long name is cut, and so may give itself. */
        if (string_equal(name, site.name)) {
            continue;
        }
        if (old && is_kept_as(&site, name)) {
            result = 0;
        } else {
            result = content ? site_install(&fresh, content, false, error)
                             : link_old(&site, name, error);
        }
        if (result == 0) {
            *ret_path = folder_join(output->path, name);
        }
    }
    if (result == -EEXIST) {
        error_advise(error, "remove some of %s.1 to .%d", output->name,
                     NUMBER_LIMIT);
    }
    return result;
}

int output_copy_old(const struct output *output, const struct text *content,
                    char **ret_path, struct error *error)
{
    return make_numbered(output, true, content, ret_path, error);
}

int output_write_beside(const struct output *output, const struct text *content,
                        char **ret_path, struct error *error)
{
    return make_numbered(output, false, content, ret_path, error);
}

static int keep_old(const struct site *site, struct error *error)
{
    return make_numbered(site->output, true, NULL, site->context, error);
}

int output_write_keeping(const struct output *output,
                         const struct text *content, char **ret_path,
                         struct error *error)
{
    AUTO_SITE site = {.folder = -1};

    TRY(site_open(output, &site, error));
    site.when_staged = keep_old;
    site.context = ret_path;
    return site_install(&site, content, true, error);
}
