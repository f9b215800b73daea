#include "lib/access/breadth.h"

#include "lib/access/notation.h"
#include "lib/util/file.h"

#include <fnmatch.h>

/* These hold too much, or too much that is secret, to be granted unasked. */
static const char *const never_whole[] = {
    "/",
    "/home",
    "/home/*",
    "/root",
    "/etc",
    "/etc/ssh",
    "/etc/ssl",
    "/etc/pki",
    "/dev",
    "/run",
    "/run/NetworkManager",
    "/run/user",
    "/run/user/*",
    "/var",
    "/var/lib",
    "/usr",
    "/usr/local/etc",
    "$HOME",
    "$HOME/.ssh",
    "$HOME/.gnupg",
    "$HOME/.aws",
    "$HOME/.kube",
    "$HOME/.docker",
    "$HOME/.cache",
    "$HOME/.config",
    "$HOME/.local",
    "$HOME/.local/share",
    NULL,
};

const char *access_find_glob(const struct access_rule *rule,
                             const char *const *globs, int flags)
{
    AUTO_FREE char *target = access_format_target(rule);

    while (*globs && fnmatch(*globs, target, FNM_PATHNAME | flags) != 0) {
        globs++;
    }
    return *globs;
}

bool access_is_wide(const struct access_rule *rule)
{
    return access_find_glob(rule, never_whole, 0);
}

bool access_holds_home(const struct access_rule *rule,
                       const struct base_dirs *dirs)
{
    const char *home = dirs->paths[BASE_HOME];
    AUTO_FREE char *path = access_path(rule, dirs);

    return home && path && path_within(home, path);
}
