/* Finds the items of an array that concern one syscall. */
#pragma once

#include "lib/syscall/pattern.h"
#include "lib/util/lookup.h"

typedef ARRAY(size_t) position_list;

struct syscall_index {
    struct lookup lookup;
};

void syscall_index_done(struct syscall_index *index);
void syscall_index_add(struct syscall_index *index,
                       const struct pattern *pattern, size_t position);
/* The positions of the items that share the pattern's syscall, oldest first.
 * Unless it is empty, the list is live: later changes show in it. */
const position_list *syscall_index_find(const struct syscall_index *index,
                                        const struct pattern *pattern);
/* For these two, the position must be there. */
void syscall_index_remove(struct syscall_index *index,
                          const struct pattern *pattern, size_t position);
void syscall_index_move(struct syscall_index *index,
                        const struct pattern *pattern, size_t from, size_t to);
