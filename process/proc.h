/* Facts about other processes, from /proc and from their memory. */
#pragma once

#include "lib/util/error.h"
#include "lib/util/lookup.h"
#include "lib/util/strbuf.h"

#include <stdint.h>
#include <sys/types.h>

typedef ARRAY(pid_t) pid_list;

struct pid_set {
    struct lookup lookup;
};

#define AUTO_PID_SET CLEANUP(pid_set_done) struct pid_set

struct pid_set pid_set_of(const pid_list *processes);
void pid_set_done(struct pid_set *set);
bool proc_is_listed(const struct pid_set *set, pid_t process);

/* Adds the positive numbers that name entries of a directory. */
void proc_list_numbers(const char *path, pid_list *numbers);
/* Adds the children of the listed processes, other than snug. Returns whether
 * any was new. */
bool proc_add_children(pid_list *processes);

/* Fails unless /proc numbers processes as this PID namespace does. */
int proc_check(struct error *error);

int proc_read(pid_t task, const char *file, struct strbuf *out);
/* A field of the status file, or the fallback where it cannot be read. */
uint64_t proc_status(pid_t task, const char *field, int base,
                     uint64_t fallback);
/* Zero if the task is gone. */
pid_t proc_parent(pid_t task);
/* These two return a new string. On failure proc_link gives NULL, and proc_name
 * "?". */
char *proc_link(pid_t task, const char *link);
char *proc_name(pid_t task);

/* A zombie is not alive, but a process lives while any of its threads does. */
bool proc_thread_is_alive(pid_t thread);
bool proc_is_alive(pid_t process);
/* Whether snug traces it, and has yet to reap it. */
bool proc_is_tracee(pid_t task);
/* Opens what an O_PATH descriptor names, unless a tool has put a device or a
 * pipe in the file's place. Returns -1 on failure. */
int proc_reopen_regular(int path_fd);

/* Returns how many bytes were read, or a negative errno. */
ssize_t proc_read_memory(pid_t task, uint64_t address, void *buffer,
                         size_t size);
/* The path that the process gave to exec, which for a script is the script's.
 * Returns a new string, or NULL. */
char *proc_exec_name(pid_t task, bool compat);
