#include "lib/syscall/classes.h"

const struct narrow_class narrow_classes[] = {
    {"@children", "@processes", "namespaces", "clone(0) clone(CLONE_THREAD)"},
    {"@streams", "@descriptors", "TIOCSTI and drivers' requests",
     "fcntl fcntl64 ioctl(FIOCLEX) ioctl(FIONCLEX) ioctl(FIONBIO) "
     "ioctl(FIONREAD) ioctl(TCGETS) ioctl(TCGETS2) ioctl(TIOCGWINSZ) "
     "ioctl(TIOCGPGRP)"},
};

const size_t narrow_class_count = COUNT_OF(narrow_classes);

/* An open belongs to two classes, according to its flags. */
static void add_member(const char *class, const struct syscall *syscall,
                       pattern_list *patterns)
{
    const struct argument *flags = &syscall->filtered[0];
    bool opens = syscall->class == CLASS_FILES && flags->names == &open_flags;
    bool changes =
        opens && string_equal(class, syscall_class_names[CLASS_FILE_CHANGES]);
    bool named = string_equal(class, syscall_class_names[syscall->class]);
    struct pattern pattern = {.syscall = syscall};

    if (!opens || flags->kind == ARGUMENT_POINTED) {
        if (opens ? changes : named) {
            *array_push(patterns) = pattern;
        }
        return;
    }
    if (named) {
        pattern.conditions[flags->index].mask = flags->mask;
        *array_push(patterns) = pattern;
    }
    for (uint64_t rest = changes ? flags->mask : 0; rest; rest &= rest - 1) {
        pattern.conditions[flags->index] =
            (struct condition){COMPARE_BITS, rest & -rest, rest & -rest};
        *array_push(patterns) = pattern;
    }
}

void class_list_members(const char *class, pattern_list *patterns)
{
    for (size_t i = 0; i < syscall_count; i++) {
        add_member(class, &syscalls[i], patterns);
    }
}

const struct narrow_class *class_find_narrower(const char *base)
{
    for (size_t i = 0; i < narrow_class_count; i++) {
        if (string_equal(narrow_classes[i].base, base)) {
            return &narrow_classes[i];
        }
    }
    return NULL;
}
