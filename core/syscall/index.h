/* Finds the items of an array that concern one syscall. */
#pragma once

#include "core/base/lookup.h"
#include "core/syscall/pattern.h"

typedef ARRAY(size_t) position_list;

struct syscall_index {
    struct lookup lookup;
};

void syscall_index_done(struct syscall_index *index);
void syscall_index_add(struct syscall_index *index,
                       const struct pattern *pattern, size_t position);
/* The positions, oldest first. A list that is not empty follows later changes.
 */
const position_list *syscall_index_find(const struct syscall_index *index,
                                        const struct pattern *pattern);
/* For these two, the position must be there. */
void syscall_index_remove(struct syscall_index *index,
                          const struct pattern *pattern, size_t position);
void syscall_index_move(struct syscall_index *index,
                        const struct pattern *pattern, size_t from, size_t to);
