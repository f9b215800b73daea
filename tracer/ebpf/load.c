#include "tracer/ebpf/load.h"

#include "lib/util/library.h"
#include "lib/util/strbuf.h"
#include "tracer/ebpf/kernel_types.h"

#include <bpf/bpf.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum abi ebpf_abi(uint32_t personality)
{
    if (personality == EBPF_COMPAT) {
        return ABI_NATIVE_COMPAT;
    }
    return personality == EBPF_X32 ? ABI_X32 : ABI_NATIVE;
}

#if defined(LIBBPF_MAJOR_VERSION) && LIBBPF_MAJOR_VERSION >= 1

__asm__(".pushsection .rodata\n.balign 8\nebpf_object:\n"
        ".incbin \"trace.bpf.o\"\nebpf_object_end:\n.popsection");
extern const char ebpf_object[] __attribute__((visibility("hidden")));
extern const char ebpf_object_end[] __attribute__((visibility("hidden")));

static const char kernel_types[] = "/sys/kernel/btf/vmlinux";

static struct ebpf_syscall make_row(const struct syscall *syscall)
{
    struct ebpf_syscall row = {
        .role = (uint8_t)syscall->role,
        .reads_arguments =
            (syscall->role > ROLE_WAIT && syscall->role < ROLE_READ) ||
            syscall_filtered_count(syscall)};

    for (size_t i = 0; i < syscall_filtered_count(syscall); i++) {
        const struct argument *argument = &syscall->filtered[i];
        uint8_t bit = (uint8_t)(1U << argument->index);

        if (argument->kind == ARGUMENT_BITS) {
            row.masks[argument->index] = (uint32_t)argument->mask;
        } else if (argument->kind == ARGUMENT_POINTED) {
            row.pointed = argument->index;
            row.pointed_mask = (uint32_t)argument->mask;
        } else if (argument->mask > UINT32_MAX) {
            row.full_presence |= bit;
        } else {
            row.low_presence |= bit;
        }
    }
    memcpy(row.operands, syscall->operands, sizeof row.operands);
    return row;
}

static int fill_settings(struct ebpf_settings *settings, struct error *error)
{
    struct stat namespace;

    if (stat("/proc/self/ns/pid", &namespace) < 0 ||
        getrandom(&settings->seed, sizeof settings->seed, 0) < 0) {
        return error_system(error, "cannot prepare the eBPF program");
    }
    settings->pid_namespace = (uint32_t) namespace.st_ino;
    settings->own_pid = (uint32_t)getpid();
    for (uint32_t personality = 0; personality < EBPF_PERSONALITIES;
         personality++) {
        for (size_t i = 0; i < syscall_count; i++) {
            uint32_t number = syscalls[i].numbers[ebpf_abi(personality)];

            if (number < SYSCALL_NUMBER_LIMIT) {
                settings->syscalls[personality][number] =
                    make_row(&syscalls[i]);
            }
        }
    }
    for (uint32_t operation = 0; operation < EBPF_OPERATIONS; operation++) {
        const struct syscall *syscall = syscall_of_socketcall(operation);

        settings->packed_numbers[operation] =
            syscall_has_operands(syscall)
                ? syscall_number(syscall, ABI_NATIVE_COMPAT)
                : SYSCALL_ABSENT;
    }
    return 0;
}

/* A cheap test, so that a user without privilege falls back to ptrace without
 * waiting for libbpf to fail. */
static int check_support(struct error *error)
{
    AUTO_CLOSE int probe = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(int),
                                          sizeof(int), 1, NULL);

    if (probe < 0) {
        error_describe(error, -probe, "eBPF is not available");
        error_advise(error, "it needs root, or CAP_BPF and CAP_PERFMON");
        return probe;
    }
    if (access(kernel_types, R_OK) < 0) {
        error_describe(error, errno, "eBPF needs the kernel's types in %s",
                       kernel_types);
        error_advise(error, "use a kernel built with CONFIG_DEBUG_INFO_BTF");
        return -ENOENT;
    }
    return 0;
}

static int __attribute__((format(printf, 2, 0)))
print_log(enum libbpf_print_level level, const char *format, va_list arguments)
{
    return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

/* The kernel clears a map's table when it makes it, used or not. */
static int shrink_unused_maps(const struct bpf_object *object,
                              const struct ebpf_settings *settings)
{
    const bool was_running =
        settings->target == EBPF_PROCESS || settings->target == EBPF_CGROUP;
    const struct {
        const char *name;
        bool used;
    } maps[] = {
        {"tallies", was_running},
        {"held_calls", was_running},
        {"descendants", settings->target == EBPF_PROCESS},
        {"asking", settings->access},
    };

    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        if (!maps[i].used) {
            TRY(bpf_map__set_max_entries(
                bpf_object__find_map_by_name(object, maps[i].name), 1));
        }
    }
    return 0;
}

static int choose_hooks(struct ebpf_program *program,
                        const struct ebpf_settings *settings)
{
    const bool command = settings->target == EBPF_COMMAND;
    const bool plain = command && !settings->access;
    /* The syscall hooks come last. They start following tasks, whose forks
     * and exits must not be missed. */
    const struct {
        const char *name;
        bool used;
    } hooks[] = {
        {"on_end", true},       {"on_fork", true},
        {"on_exec", true},      {"on_signal", true},
        {"on_enter", !command}, {"on_enter_plain", command},
        {"on_exit", !plain},    {"on_exit_plain", plain},
    };

    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        struct bpf_program *hook =
            bpf_object__find_program_by_name(program->object, hooks[i].name);

        TRY(bpf_program__set_autoload(hook, hooks[i].used));
        if (hooks[i].used) {
            *array_push(&program->hooks) = hook;
        }
    }
    return 0;
}

/* The kernel's types are read twice, each time into twice their size. This lets
 * the second reading use the pages of the first. */
static void keep_freed_memory(void)
{
    const int bytes = 32 << 20;

    (void)mallopt(M_MMAP_THRESHOLD, bytes);
    (void)mallopt(M_TRIM_THRESHOLD, bytes);
}

static int open_object(struct ebpf_program *program, int types,
                       struct error *error)
{
    /* Without a level, libbpf answers a refusal by loading again and again for
     * a full log, which can take minutes. */
    static const uint32_t statistics_only = 4;
    bool logging = getenv("SNUG_EBPF_LOG");
    AUTO_FREE char *types_path = string_format("/proc/self/fd/%d", types);
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "snug",
                .btf_custom_path = types_path,
                .kernel_log_level = logging ? 0 : statistics_only);

    libbpf_set_print(logging ? print_log : NULL);
    program->object = bpf_object__open_mem(
        ebpf_object, (size_t)(ebpf_object_end - ebpf_object), &options);
    if (!program->object) {
        return error_system(error, "cannot open the eBPF program");
    }
    return kernel_types_write(program->object, types, error);
}

int ebpf_load(struct ebpf_program *program, struct ebpf_settings *settings,
              struct error *error)
{
    TRY(library_load(LIBRARY_BPF, error));
    TRY(check_support(error));
    TRY(fill_settings(settings, error));
    AUTO_CLOSE int types = memfd_create("types", MFD_CLOEXEC);
    if (types < 0) {
        return error_system(error, "cannot prepare the eBPF program");
    }
    keep_freed_memory();
    TRY(open_object(program, types, error));
    int result = bpf_map__set_initial_value(
        bpf_object__find_map_by_name(program->object, ".rodata"), settings,
        sizeof *settings);
    result = result ?: shrink_unused_maps(program->object, settings);
    result = result ?: choose_hooks(program, settings);
    result = result ?: bpf_object__load(program->object);
    (void)malloc_trim(0);
    if (result < 0) {
        error_describe(error, -result, "the kernel refused the eBPF program");
        error_advise(error, "it needs Linux 5.17, and root or CAP_BPF and "
                            "CAP_PERFMON; SNUG_EBPF_LOG=1 shows more");
        return result;
    }
    void *shared = mmap(NULL, sizeof *program->shared, PROT_READ | PROT_WRITE,
                        MAP_SHARED, ebpf_map(program, ".bss"), 0);
    if (shared == MAP_FAILED) {
        return error_system(error, "cannot map the eBPF program's state");
    }
    program->shared = shared;
    program->shared->watch_exits = settings->target != EBPF_COMMAND ||
                                   settings->access ||
                                   prctl(PR_GET_SECCOMP) != 0;
    return 0;
}

uint64_t ebpf_count_misses(const struct ebpf_program *program)
{
    uint64_t misses = 0;

    array_each(hook, &program->hooks) {
        struct bpf_prog_info info = {0};
        uint32_t size = sizeof info;

        bpf_obj_get_info_by_fd(bpf_program__fd(*hook), &info, &size);
        /* An interrupt can send a signal at any time, and no call is lost. */
        if (!string_equal(bpf_program__name(*hook), "on_signal")) {
            misses += info.recursion_misses;
        }
    }
    return misses;
}

#else

int ebpf_load(struct ebpf_program *program, struct ebpf_settings *settings,
              struct error *error)
{
    (void)program;
    (void)settings;
    error_describe(error, 0, "this snug was built without eBPF");
    error_advise(error, "build it with libbpf 1.0 or later");
    return -ENOTSUP;
}

uint64_t ebpf_count_misses(const struct ebpf_program *program)
{
    (void)program;
    return 0;
}

#endif

int ebpf_attach(struct ebpf_program *program, struct error *error)
{
    array_each(hook, &program->hooks) {
        struct bpf_link *link = bpf_program__attach(*hook);

        if (!link) {
            return error_system(error, "cannot attach the eBPF program");
        }
        *array_push(&program->links) = link;
    }
    return 0;
}

void ebpf_detach(struct ebpf_program *program)
{
    array_each(link, &program->links) {
        bpf_link__destroy(*link);
    }
    program->links.count = 0;
}

void ebpf_unload(struct ebpf_program *program)
{
    ebpf_detach(program);
    free(program->links.items);
    free(program->hooks.items);
    if (program->shared) {
        munmap(program->shared, sizeof *program->shared);
    }
    if (program->object) {
        bpf_object__close(program->object);
    }
    *program = (struct ebpf_program){0};
}

int ebpf_map(const struct ebpf_program *program, const char *name)
{
    return bpf_object__find_map_fd_by_name(program->object, name);
}
