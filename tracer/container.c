#include "tracer/container.h"

#include "lib/util/file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    ID_LENGTH = 64
};

static const char id_option[] = "--cidfile";

static const char *find_user_cidfile(char *const *argv)
{
    for (; *argv; argv++) {
        if (string_equal(*argv, id_option)) {
            return argv[1];
        }
        if (string_starts(*argv, id_option) &&
            (*argv)[strlen(id_option)] == '=') {
            return *argv + strlen(id_option) + 1;
        }
    }
    return NULL;
}

int container_open(struct container *container, char *const *command,
                   struct error *error)
{
    size_t run_index = 0;
    size_t count = 0;

    for (; command[count]; count++) {
        run_index = !run_index && string_equal(command[count], "run")
                        ? count
                        : run_index;
    }
    if (!run_index) {
        error_describe(error, 0, "--container needs a command that runs one");
        error_advise(error, "give docker run ... or podman run ...; for a "
                            "container that is running, use --cgroup");
        return -EINVAL;
    }
    container->command = memory_zeroed(count + 2, sizeof *command);
    memcpy(container->command, command, count * sizeof *command);
    /* The user's own --cidfile overrides snug's. But it may also be an argument
     * for the container's command, so both paths are watched.
     */
    const char *cidfile = find_user_cidfile(command + run_index);
    container->id_paths[1] =
        cidfile && access(cidfile, F_OK) < 0 ? cidfile : NULL;
    AUTO_FREE char *directory =
        string_format("%s/snug-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (!mkdtemp(directory)) {
        return error_system(error, "cannot make %s", directory);
    }
    container->option = string_format("%s=%s/id", id_option, directory);
    container->id_paths[0] = strchr(container->option, '=') + 1;
    container->directory = TAKE(directory, NULL);
    container->command[run_index + 1] = container->option;
    memcpy(container->command + run_index + 2, command + run_index + 1,
           (count - run_index - 1) * sizeof *command);
    return 0;
}

void container_done(struct container *container)
{
    if (container->directory) {
        unlink(container->id_paths[0]);
        rmdir(container->directory);
    }
    free(container->command);
    free(container->directory);
    free(container->option);
    free(container->id);
    descriptor_release(&container->root);
    descriptor_release(&container->mounts);
    *container = CONTAINER_UNOPENED;
}

void container_read_id(struct container *container)
{
    for (size_t i = 0; !container->id && i < COUNT_OF(container->id_paths);
         i++) {
        const char *path = container->id_paths[i];
        AUTO_STRBUF content = {0};
        struct error ignored;

        if (path && file_read(path, &content, &ignored) == 0 &&
            strspn(strbuf_string(&content), "0123456789abcdef") == ID_LENGTH) {
            container->id = string_format("%.*s", ID_LENGTH, content.data);
        }
    }
}

/* A client writes the id before it starts the container, so a cgroup that is
 * seen earlier belongs to another container. */
bool container_owns_cgroup(struct container *container, const char *name)
{
    container_read_id(container);
    return container->id && strstr(name, container->id);
}

void container_hold_root(struct container *container, pid_t process)
{
    AUTO_FREE char *root = string_format("/proc/%d/root", process);
    AUTO_FREE char *mounts = string_format("/proc/%d/ns/mnt", process);

    if (container->root < 0) {
        container->root = open(root, O_PATH | O_CLOEXEC);
    }
    if (container->mounts < 0) {
        container->mounts = open(mounts, O_RDONLY | O_CLOEXEC);
    }
}
