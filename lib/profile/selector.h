/* An entry's "includes" and "excludes": the containers and kernels in which it
 * applies. A zeroed selector holds everywhere. */
#pragma once

#include "lib/syscall/abi.h"
#include "lib/util/json_in.h"

#define KERNEL_RELEASE(major, minor) ((uint16_t)((major) << 8 | (minor)))

/* The bits of the sets stand for the names in selector_json.c. */
struct selector {
    uint64_t caps_held;
    uint64_t caps_lacked;
    uint32_t machines_excluded;
    uint16_t kernel_from;
    uint16_t kernel_before; /* zero for no limit */
};

typedef ARRAY(struct selector) selector_list;

bool selector_is_set(const struct selector *selector);
int selector_compare(const struct selector *a, const struct selector *b);
/* Where both hold. Returns false if that is nowhere. */
bool selector_intersect(const struct selector *a, const struct selector *b,
                        struct selector *ret_both);
bool selector_overlaps(const struct selector *a, const struct selector *b);
bool selector_covers(const struct selector *wide,
                     const struct selector *narrow);
/* Adds disjoint selectors for where the first holds and the second does not. */
void selector_subtract(const struct selector *selector,
                       const struct selector *hole, selector_list *rest);

bool selector_includes_machine(const struct selector *selector,
                               enum abi machine);
/* Decides as Docker does for a container with its default capabilities. */
bool selector_holds(const struct selector *selector, enum abi machine,
                    uint16_t kernel);
/* Reads the "6.1" that starts a release. Returns what follows it, or NULL. */
const char *kernel_release_parse(const char *release, uint16_t *ret_kernel);

int selector_read(const struct node *entry, struct selector *ret_selector,
                  struct error *error);
void selector_write(const struct selector *selector, json_object *entry);
