#include "lib/syscall/shown.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

/* clang-format off */
#define K(name) {#name, (uint32_t)(name), 0, false}
#define N(name, value) {#name, value, 0, true}
#define WHOLE UINT32_MAX
#define SET(name, field, ...) \
    static const struct constant name##_items[] = {__VA_ARGS__}; \
    static const struct constant_set name = \
        {name##_items, COUNT_OF(name##_items), field};
#define SHOWN(...)
#include "lib/syscall/shown.def"
#undef SET
#undef SHOWN

#define SET(...)
#define SHOWN(calls, index, set) {" " calls " ", index, &set},
static const struct {
    const char *calls;
    unsigned index;
    const struct constant_set *set;
} rows[] = {
#include "lib/syscall/shown.def"
};
/* clang-format on */

const struct constant_set *shown_names(const struct syscall *syscall,
                                       unsigned index)
{
    AUTO_FREE char *word =
        syscall ? string_format(" %s ", syscall->name) : NULL;

    for (size_t i = 0; word && i < COUNT_OF(rows); i++) {
        if (rows[i].index == index && strstr(rows[i].calls, word)) {
            return rows[i].set;
        }
    }
    return NULL;
}
