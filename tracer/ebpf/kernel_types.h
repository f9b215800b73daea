/* libbpf searches all of the kernel's types once for each struct that the
 * program reads. Handing it just those structs makes that search short. */
#pragma once

#include "lib/util/error.h"

struct bpf_object;

/* Writes, as BTF, the kernel's structs whose names the object has too. */
int kernel_types_write(const struct bpf_object *object, int file,
                       struct error *error);
