#include "tracer/ebpf/kernel_types.h"

#include "lib/util/strv.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#if defined(LIBBPF_MAJOR_VERSION) && LIBBPF_MAJOR_VERSION >= 1

struct excerpt {
    struct btf *kernel;
    struct btf *copy;
    int *ids; /* in the copy, by id in the kernel; zero if it has none yet */
};

static void excerpt_done(struct excerpt *excerpt)
{
    btf__free(excerpt->kernel);
    btf__free(excerpt->copy);
    free(excerpt->ids);
}

/* Adding a type may move the others, so this is found anew for each use. */
static uint32_t *find_part(struct btf *types, int id, size_t index)
{
    const struct btf_type *type = btf__type_by_id(types, id);

    if (btf_is_composite(type) && index < btf_vlen(type)) {
        return &btf_members(type)[index].type;
    }
    if (btf_is_array(type) && index < 2) {
        return index ? &btf_array(type)->index_type : &btf_array(type)->type;
    }
    return NULL;
}

/* Copies a type with all that it holds by value, and returns its new id. To
 * libbpf one pointer is as good as another, and a typedef as its meaning. */
static int copy_type(struct excerpt *excerpt, uint32_t given)
{
    int id = btf__resolve_type(excerpt->kernel, given);

    TRY(id);
    if (excerpt->ids[id]) {
        return excerpt->ids[id];
    }
    const struct btf_type *type = btf__type_by_id(excerpt->kernel, id);
    int copied = btf_is_ptr(type)
                     ? btf__add_ptr(excerpt->copy, 0)
                     : btf__add_type(excerpt->copy, excerpt->kernel, type);
    TRY(copied);
    excerpt->ids[id] = copied;
    for (size_t i = 0; find_part(excerpt->copy, copied, i); i++) {
        int part = copy_type(excerpt, *find_part(excerpt->copy, copied, i));

        TRY(part);
        *find_part(excerpt->copy, copied, i) = part;
    }
    return copied;
}

static const char *struct_name(const struct btf *types, uint32_t id)
{
    const struct btf_type *type = btf__type_by_id(types, id);

    return btf_is_struct(type) && type->name_off
               ? btf__name_by_offset(types, type->name_off)
               : NULL;
}

static int copy_structs(struct excerpt *excerpt, const struct btf *own)
{
    const uint32_t count = btf__type_cnt(excerpt->kernel);
    AUTO_STRSET wanted = {0};

    for (uint32_t id = 1; id < btf__type_cnt(own); id++) {
        if (struct_name(own, id)) {
            strset_add(&wanted, struct_name(own, id));
        }
    }
    excerpt->ids = memory_zeroed(count, sizeof *excerpt->ids);
    for (uint32_t id = 1; id < count; id++) {
        const char *name = struct_name(excerpt->kernel, id);

        if (name && strset_has(&wanted, name)) {
            TRY(copy_type(excerpt, id));
        }
    }
    return 0;
}

int kernel_types_write(const struct bpf_object *object, int file,
                       struct error *error)
{
    CLEANUP(excerpt_done)
    struct excerpt excerpt = {.copy = memory_checked(btf__new_empty())};
    uint32_t size = 0;

    excerpt.kernel = btf__load_vmlinux_btf();
    if (!excerpt.kernel ||
        copy_structs(&excerpt, bpf_object__btf(object)) < 0) {
        return error_system(error, "cannot read the kernel's types");
    }
    const void *bytes = btf__raw_data(excerpt.copy, &size);
    if (!bytes || write(file, bytes, size) != (ssize_t)size) {
        return error_system(error, "cannot copy the kernel's types");
    }
    return 0;
}

#endif
