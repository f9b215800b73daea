#include "lib/access/notation.h"
#include "lib/trace/trace_json.h"

bool trace_recognise(json_object *document)
{
    struct node root = node_root(document, "");
    json_object *format = node_member(&root, "format").value;

    return json_object_is_type(format, json_type_string) &&
           string_equal(json_object_get_string(format), TRACE_FORMAT_NAME);
}

static int copy_string(const struct node *object, const char *key,
                       char **ret_copy, struct error *error)
{
    const char *string = NULL;

    TRY(node_string(MEMBER(object, key), &string, error));
    *ret_copy = string_copy(string);
    return 0;
}

static int read_abi(const struct node *node, enum abi *ret_abi,
                    struct error *error)
{
    size_t index = 0;

    TRY(node_choice(node, abi_names, ABI_COUNT, &index, error));
    *ret_abi = (enum abi)index;
    return 0;
}

static int read_program(const struct node *node, void *context,
                        struct error *error)
{
    struct workload *workload = context;
    struct program *program = array_push(&workload->programs);

    TRY(node_object(node, KEYS("path", "traits"), error));
    TRY(copy_string(node, "path", &program->path, error));
    return node_strv(MEMBER(node, "traits"), &program->traits, error);
}

int trace_read_dirs(const struct node *node, struct base_dirs *dirs,
                    struct error *error)
{
    TRY(node_object(node, KEYS("PWD", "HOME", "TMPDIR"), error));
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        struct node dir = node_member(node, access_base_names[i] + 1);
        const char *path = NULL;

        if (!dir.value) {
            continue;
        }
        TRY(node_string(&dir, &path, error));
        if (*path != '/') {
            return node_fail(&dir, error, "expected an absolute path");
        }
        dirs->paths[i] = path_unescape(path);
    }
    return 0;
}

static int read_access(const struct node *node, struct workload *workload,
                       struct error *error)
{
    struct node uses = node_member(node, "access");

    workload->access = uses.value != NULL;
    if (!uses.value) {
        return 0;
    }
    TRY(trace_read_dirs(MEMBER(node, "directories"), &workload->dirs, error));
    return access_read_json(&uses, ACCESS_USES, &workload->uses, error);
}

static int read_workload(const struct node *node, void *context,
                         struct error *error)
{
    struct trace *trace = context;
    struct workload *workload = array_push(&trace->workloads);

    TRY(node_object(node,
                    KEYS("label", "backend", "calls", "callsLowerBound",
                         "attached", "incomplete", "programs", "directories",
                         "access", "container", "imports", "importsWhole",
                         "addresses", "addressesPartial", "server"),
                    error));
    TRY(copy_string(node, "label", &workload->label, error));
    if (node_member(node, "container").value) {
        TRY(copy_string(node, "container", &workload->container, error));
    }
    TRY(node_strv(MEMBER(node, "imports"), &workload->imports, error));
    TRY(node_flag(MEMBER(node, "importsWhole"), &workload->imports_whole,
                  error));
    TRY(copy_string(node, "backend", &workload->backend, error));
    TRY(node_unsigned(MEMBER(node, "calls"), UINT64_MAX, &workload->calls,
                      error));
    TRY(node_flag(MEMBER(node, "callsLowerBound"), &workload->calls_lower_bound,
                  error));
    TRY(node_flag(MEMBER(node, "attached"), &workload->attached, error));
    TRY(node_strv(MEMBER(node, "incomplete"), &workload->incomplete, error));
    TRY(life_read(node, &workload->life, error));
    TRY(read_access(node, workload, error));
    TRY(peers_read(node, &workload->peers, error));
    return node_each(MEMBER(node, "programs"), TRACE_PROGRAM_LIMIT,
                     read_program, workload, error);
}

static int read_argument(const struct node *node, void *context,
                         struct error *error)
{
    struct pattern *pattern = context;
    struct condition condition = {.mask = UINT64_MAX};
    uint64_t index = 0;

    TRY(node_object(node, KEYS("index", "mask", "value", "text"), error));
    TRY(node_unsigned(MEMBER(node, "index"), SYSCALL_ARGUMENTS - 1, &index,
                      error));
    if (node_member(node, "mask").value) {
        TRY(node_unsigned(MEMBER(node, "mask"), UINT64_MAX, &condition.mask,
                          error));
    }
    TRY(node_unsigned(MEMBER(node, "value"), UINT64_MAX, &condition.value,
                      error));
    if (condition.value & ~condition.mask) {
        return node_fail(node, error, "the value has bits outside the mask");
    }
    if (condition_is_set(&pattern->conditions[index])) {
        return node_fail(node, error, "this index is given twice");
    }
    pattern->conditions[index] = condition;
    return 0;
}

/* The number decides, so that a call which had no name when it was traced gets
 * one when the table learns it. */
static int read_identity(const struct node *node, struct sighting_key *key,
                         struct error *error)
{
    struct node name = node_member(node, "name");
    const char *spelling = NULL;
    uint64_t number = 0;

    TRY(read_abi(MEMBER(node, "abi"), &key->abi, error));
    TRY(node_unsigned(MEMBER(node, "number"), UINT32_MAX, &number, error));
    if (abi_of_call(abis[key->abi].audit_arch, (uint32_t)number) != key->abi) {
        return node_fail(node, error, "the number belongs to another ABI");
    }
    key->pattern.syscall = syscall_by_number(key->abi, (uint32_t)number);
    if (!key->pattern.syscall) {
        key->pattern.abi = key->abi;
        key->pattern.number = (uint32_t)number;
    }
    if (name.value) {
        TRY(node_string(&name, &spelling, error));
    }
    if (spelling && syscall_by_name(spelling) != key->pattern.syscall) {
        return node_fail(&name, error, "\"%s\" is not number %u on %s",
                         spelling, (uint32_t)number, abi_names[key->abi]);
    }
    return 0;
}

int trace_read_key(const struct node *node, struct sighting_key *key,
                   struct error *error)
{
    struct node purpose = node_member(node, "purpose");
    size_t choice = 0;

    TRY(read_identity(node, key, error));
    TRY(node_each(MEMBER(node, "args"), SYSCALL_ARGUMENTS, read_argument,
                  &key->pattern, error));
    if (!key->pattern.syscall && pattern_is_conditional(&key->pattern)) {
        node_describe(node, error, "this snug does not know the syscall");
        error_advise(error, "upgrade snug");
        return -EINVAL;
    }
    key->nscd_probe = purpose.value != NULL;
    return purpose.value ? node_choice(&purpose, KEYS(TRACE_PURPOSE_NSCD), 1,
                                       &choice, error)
                         : 0;
}

static int read_failure(const struct node *node, struct sighting *sighting,
                        struct error *error)
{
    const char *name = NULL;

    if (!node->value) {
        return 0;
    }
    TRY(node_string(node, &name, error));
    sighting->failure = (int)errno_by_name(name);
    return sighting->failure
               ? 0
               : node_fail(node, error, "expected an errno, such as EPERM");
}

static int read_workload_list(const struct node *node,
                              const struct trace *trace, workload_list *list,
                              struct error *error)
{
    size_t count = 0;

    TRY(node_array(node, &count, error));
    for (size_t i = 0; i < count; i++) {
        const struct node item = node_item(node, i);
        uint64_t index = 0;

        TRY(node_unsigned(&item, trace->workloads.count - 1, &index, error));
        workload_list_add(list, (uint32_t)index);
    }
    return 0;
}

static int read_sighting(const struct node *node, void *context,
                         struct error *error)
{
    struct trace *trace = context;
    struct node site = node_member(node, "site");
    struct node users = node_member(node, "workloads");
    struct sighting_key key = {0};
    AUTO_ARRAY workload_list list = {0};
    const char *program = NULL;

    TRY(node_object(node,
                    KEYS("abi", "name", "number", "args", "purpose", "failed",
                         "workloads", "serving", "site"),
                    error));
    TRY(trace_read_key(node, &key, error));
    if (abis[key.abi].machine != trace->architecture) {
        return node_fail(node, error, "%s does not run %s calls",
                         abi_names[trace->architecture], abi_names[key.abi]);
    }
    if (site.value) {
        TRY(node_object(&site, KEYS("program", "stack"), error));
        TRY(node_string(MEMBER(&site, "program"), &program, error));
    }
    TRY(read_workload_list(&users, trace, &list, error));
    if (list.count == 0) {
        return node_fail(&users, error, "no workload made this call");
    }
    array_each(workload, &list) {
        trace_note(trace, &key, *workload, program);
    }
    struct sighting *sighting = trace_find(trace, &key);
    if (!sighting) {
        return 0;
    }
    TRY(read_workload_list(MEMBER(node, "serving"), trace, &sighting->serving,
                           error));
    TRY(read_failure(MEMBER(node, "failed"), sighting, error));
    return site.value && sighting->stack.count == 0
               ? stack_from_json(MEMBER(&site, "stack"), &sighting->stack,
                                 error)
               : 0;
}

int trace_read(json_object *document, const char *path, struct trace *trace,
               struct error *error)
{
    struct node root = node_root(document, path);
    struct node calls = node_member(&root, "calls");

    if (!trace_recognise(document)) {
        node_describe(&root, error, "this is not a trace");
        error_advise(error, "name a file that snug trace wrote");
        return -EINVAL;
    }
    TRY(node_version(MEMBER(&root, "version"), TRACE_FORMAT_VERSION, error));
    TRY(node_object(&root,
                    KEYS("format", "version", "architecture", "workloads",
                         "imports", "importsWhole", "calls"),
                    error));
    TRY(read_abi(MEMBER(&root, "architecture"), &trace->architecture, error));
    if (abis[trace->architecture].machine != trace->architecture) {
        return node_fail(MEMBER(&root, "architecture"), error,
                         "expected x86_64 or aarch64");
    }
    TRY(node_each(MEMBER(&root, "workloads"), TRACE_WORKLOAD_LIMIT,
                  read_workload, trace, error));
    if (trace->workloads.count == 0) {
        return node_fail(&root, error, "the trace holds no workload");
    }
    TRY(node_strv(MEMBER(&root, "imports"), &trace->imports, error));
    TRY(node_flag(MEMBER(&root, "importsWhole"), &trace->imports_whole, error));
    if (!calls.value) {
        return node_fail(&calls, error, "missing: expected an array");
    }
    TRY(node_each(&calls, TRACE_SIGHTING_LIMIT, read_sighting, trace, error));
    trace_sort(trace);
    return 0;
}
