/* Parts of a profile that mean one thing to Docker and another to containerd,
 * which is what most Kubernetes nodes run. */
#pragma once

#include "review/review.h"

/* Raises the highest level to that of what it finds. */
void engines_add_differences(const struct subject *subject, struct page *page,
                             int *highest);
