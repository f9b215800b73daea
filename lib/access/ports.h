/* Sets of ports. Unlike a directory, a range can be joined and cut. */
#pragma once

#include "lib/access/set.h"

extern const char kernel_ports_setting[];

/* The range from which the kernel picks a free port. */
struct port_range ports_of_kernel(void);
bool ports_hold(struct port_range range, uint16_t port);

/* Whether both are for one use of some port. */
bool ports_overlap(const struct access_rule *a, const struct access_rule *b);
/* Whether the members of a sorted set cover the need between them. */
bool ports_covered(const struct access_set *set,
                   const struct access_rule *need);
/* Appends a copy, unless an earlier member can be stretched over the rule.
 * Rules must come in sorted order. */
void ports_join(struct access_set *set, const struct access_rule *rule);
/* Takes out every rule on a port. */
void ports_drop(struct access_set *set);
/* Takes the hole's ports out of every member, and sorts the set. */
void ports_cut(struct access_set *set, const struct access_rule *hole);
