#include "runner/cgroup.h"

#include "lib/profile/settings.h"
#include "lib/util/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

static const char mount_point[] = "/sys/fs/cgroup";
static const char members[] = "cgroup.procs";
static const char controls[] = "cgroup.subtree_control";

/* A new string, with a newline before each line. It has none on failure. */
static char *read_lines(const char *directory, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", directory, name);
    AUTO_STRBUF text = {0};
    struct error ignored;

    strbuf_add(&text, "\n");
    (void)file_read(path, &text, &ignored);
    return strbuf_take(&text);
}

static bool contains(const char *directory, const char *name, const char *part)
{
    AUTO_FREE char *text = read_lines(directory, name);

    return strstr(text, part);
}

static bool put(const char *directory, const char *name, const char *text)
{
    AUTO_FREE char *path = string_format("%s/%s", directory, name);
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CLOEXEC);

    return file >= 0 && write(file, text, strlen(text)) > 0;
}

static bool put_number(const char *directory, const char *name, uint64_t number)
{
    AUTO_FREE char *text = string_format("%" PRIu64, number);

    return put(directory, name, text);
}

static struct cgroup find_own(const char *controller)
{
    AUTO_FREE char *all = read_lines("/proc/self", "cgroup");
    AUTO_FREE char *heading = string_format(":%s:/", controller);
    AUTO_FREE char *self = string_format("\n%d\n", getpid());
    const bool unified = !strstr(all, heading);
    const char *line = strstr(all, unified ? "\n0::/" : heading);

    if (!line) {
        return (struct cgroup){0};
    }
    const char *path = strchr(line, '/');
    AUTO_FREE char *own =
        string_format("%s/%s%.*s", mount_point, unified ? "" : controller,
                      (int)strcspn(path, "\n"), path);
    /* In a container, the mount and the path may start from different roots. */
    return contains(own, members, self)
               ? (struct cgroup){.parent = TAKE(own, NULL), .unified = unified}
               : (struct cgroup){0};
}

/* A snug that is killed leaves its cgroup. One that is in use cannot go. */
static void remove_stale(const char *parent, const char *prefix)
{
    DIR *directory = opendir(parent);

    for (const struct dirent *entry;
         directory && (entry = readdir(directory));) {
        const pid_t owner =
            string_starts(entry->d_name, prefix)
                ? (pid_t)strtol(entry->d_name + strlen(prefix), NULL, 10)
                : 0;

        if (owner == getpid() ||
            (owner > 0 && kill(owner, 0) < 0 && errno == ESRCH)) {
            unlinkat(dirfd(directory), entry->d_name, AT_REMOVEDIR);
        }
    }
    if (directory) {
        closedir(directory);
    }
}

/* Moves nothing unless all are snug or its children. */
static bool move_family(const char *from, const char *to)
{
    AUTO_FREE char *text = read_lines(from, members);
    AUTO_ARRAY pid_list family = {0};
    bool moved = true;

    for (char *at = text; at[0] && at[1];) {
        const pid_t process = (pid_t)strtol(at, &at, 10);

        if (process != getpid() && proc_parent(process) != getpid()) {
            return false;
        }
        *array_push(&family) = process;
    }
    array_each(process, &family) {
        moved &= put_number(to, members, (uint64_t)*process);
    }
    return moved;
}

/* In version 2 a cgroup that holds a process cannot hand a controller down,
 * unless it is the machine's root, which alone has no type. */
static bool hand_down(struct cgroups *cgroups, const char *parent,
                      const char *path, const char *controller)
{
    AUTO_FREE char *request = string_format("+%s", controller);

    if (!contains(parent, "cgroup.controllers", controller)) {
        return false;
    }
    if (!cgroups->aside && contains(parent, "cgroup.type", "d")) {
        AUTO_FREE char *aside = string_format("%s-self", path);

        if (mkdir(aside, 0755) < 0 || !move_family(parent, aside)) {
            move_family(aside, parent);
            rmdir(aside);
            return false;
        }
        cgroups->aside = TAKE(aside, NULL);
    }
    return put(parent, controls, request);
}

static bool limit_memory(const struct cgroup *cgroup, const char *path,
                         uint64_t bytes)
{
    struct sysinfo machine;
    const bool swapless = sysinfo(&machine) == 0 && !machine.totalswap;

    if (cgroup->unified) {
        return put_number(path, "memory.max", bytes) &&
               (put(path, "memory.swap.max", "0") || swapless);
    }
    /* Before Linux 5.11, a child need not count against its parent. */
    return contains(cgroup->parent, "memory.use_hierarchy", "1") &&
           put_number(path, "memory.limit_in_bytes", bytes) &&
           (put_number(path, "memory.memsw.limit_in_bytes", bytes) || swapless);
}

static void enter(struct cgroups *cgroups, struct cgroup *cgroup,
                  const char *controller, pid_t child, uint64_t limit)
{
    struct stat space;

    if (!cgroup->parent || limit == LIMIT_NONE ||
        stat("/proc/self/ns/pid", &space) < 0) {
        return;
    }
    AUTO_FREE char *prefix =
        string_format("snug-%ju-", (uintmax_t)space.st_ino);
    AUTO_FREE char *path =
        string_format("%s/%s%d", cgroup->parent, prefix, getpid());
    remove_stale(cgroup->parent, prefix);
    if ((mkdir(path, 0755) == 0 || errno == EEXIST) &&
        (!cgroup->unified ||
         hand_down(cgroups, cgroup->parent, path, controller)) &&
        (cgroup == &cgroups->memory ? limit_memory(cgroup, path, limit)
                                    : put_number(path, "pids.max", limit)) &&
        put_number(path, members, (uint64_t)child)) {
        cgroup->path = TAKE(path, NULL);
    } else {
        rmdir(path);
    }
}

void cgroups_enter(struct cgroups *cgroups, pid_t child, uint64_t bytes,
                   uint64_t tasks)
{
    /* Both first, since snug may move. */
    cgroups->memory = find_own("memory");
    cgroups->tasks = find_own("pids");
    enter(cgroups, &cgroups->memory, "memory", child, bytes);
    enter(cgroups, &cgroups->tasks, "pids", child, tasks);
}

bool cgroups_ran_out(const struct cgroups *cgroups)
{
    static const char field[] = "\noom_kill ";
    const struct cgroup *cgroup = &cgroups->memory;

    if (!cgroup->path) {
        return false;
    }
    AUTO_FREE char *text = read_lines(
        cgroup->path, cgroup->unified ? "memory.events" : "memory.oom_control");
    const char *line = strstr(text, field);
    return line && line[strlen(field)] != '0';
}

static void cgroup_done(struct cgroup *cgroup)
{
    if (cgroup->path) {
        rmdir(cgroup->path);
    }
    free(cgroup->path);
    free(cgroup->parent);
}

void cgroups_done(struct cgroups *cgroups)
{
    cgroup_done(&cgroups->memory);
    cgroup_done(&cgroups->tasks);
    if (cgroups->aside) {
        AUTO_FREE char *parent = string_format("%s/..", cgroups->aside);

        put(parent, controls, "-memory -pids");
        move_family(cgroups->aside, parent);
        rmdir(cgroups->aside);
        free(cgroups->aside);
    }
    *cgroups = (struct cgroups){0};
}
