#include "runner/footprint.h"

#include <string.h>
#include <sys/vfs.h>

enum {
    KIBI = 1024,
    /* About what the kernel keeps for a file, even an empty one. */
    INODE_BYTES = 1024,
};

/* Each list ends with NULL. */
static const char *const whole_pages[] = {
    "\nRssAnon:", "\nRssShmem:", "\nVmSwap:", "\nVmPTE:", NULL};
static const char *const page_tables[] = {"\nVmPTE:", NULL};
static const char *const shares_of_pages[] = {
    "\nPss_Anon:", "\nPss_Shmem:", "\nSwapPss:", NULL};

static uint64_t sum(pid_t task, const char *file, const char *const *fields)
{
    AUTO_STRBUF text = {0};
    uint64_t total = 0;

    (void)proc_read(task, file, &text);
    for (; *fields; fields++) {
        const char *line = strstr(strbuf_string(&text), *fields);

        total += line ? strtoull(line + strlen(*fields), NULL, 10) : 0;
    }
    return total * KIBI;
}

uint64_t footprint_of_tasks(const pid_list *tasks, uint64_t limit)
{
    uint64_t total = 0;

    array_each(task, tasks) {
        total += sum(*task, "status", whole_pages);
    }
    /* For shares the kernel walks every page, which takes far longer. */
    if (total < limit) {
        return total;
    }
    total = 0;
    array_each(task, tasks) {
        /* A task that is not dumpable hides them. */
        const uint64_t shares = sum(*task, "smaps_rollup", shares_of_pages);

        total +=
            shares + sum(*task, "status", shares ? page_tables : whole_pages);
    }
    return total;
}

uint64_t footprint_of_tmpfs(int descriptor)
{
    struct statfs use;

    if (descriptor < 0 || fstatfs(descriptor, &use) < 0) {
        return 0;
    }
    return (use.f_blocks - use.f_bfree) * (uint64_t)use.f_bsize +
           (use.f_files - use.f_ffree) * INODE_BYTES;
}
