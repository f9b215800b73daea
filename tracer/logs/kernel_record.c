#include "tracer/logs/kernel_record.h"

#include "lib/util/json_in.h"
#include "tracer/logs/lines.h"

#include <string.h>

enum field {
    FIELD_COMM,
    FIELD_EXE,
    FIELD_SIG,
    FIELD_ARCH,
    FIELD_SYSCALL,
    FIELD_COMPAT,
    FIELD_CODE,
    FIELD_COUNT,
};

static const char *const field_keys[FIELD_COUNT] = {
    " comm=", " exe=", " sig=", " arch=", " syscall=", " compat=", " code=",
};

/* ausearch -i says armeb for little-endian arm too. */
static const struct {
    const char *name;
    enum abi abi;
} audit_arches[] = {
    {"x86_64", ABI_X86_64}, {"i386", ABI_I386}, {"aarch64", ABI_AARCH64},
    {"arm", ABI_ARM},       {"armeb", ABI_ARM}, {"armv7l", ABI_ARM},
};

/* Where the name from ausearch -i is not the kernel's. */
static const struct {
    const char *audit;
    const char *kernel;
} audit_names[] = {
    {"fadvise64_64", "arm_fadvise64_64"},
    {"getdents", "getdents64"},
    {"llseek", "_llseek"},
    {"newfstat", "fstat"},
    {"newselect", "_newselect"},
    {"pread", "pread64"},
    {"pwrite", "pwrite64"},
    {"sched_rr_get_interval64", "sched_rr_get_interval_time64"},
    {"sync_file_range", "arm_sync_file_range"},
    {"sys_kexec_load", "kexec_load"},
    {"sysctl", "_sysctl"},
};

void kernel_record_done(struct kernel_record *record)
{
    free(record->comm);
    free(record->exe);
}

/* The type alone is not enough: a log may quote a command that searches for it.
 */
bool kernel_record_is_in(const char *line)
{
    return text_has_any(line, KEYS("audit: type=1326", "type=1326 audit(",
                                   "type=1326 msg=", "type=SECCOMP msg=",
                                   "SECCOMP auid=")) ||
           string_starts(line, "type=SECCOMP") ||
           (strstr(line, " compat=") && strstr(line, " ip=0x"));
}

static int fail_damaged(struct error *error, const char *problem,
                        const char *subject)
{
    error_describe(error, 0, "a seccomp record %s%s", problem, subject);
    error_advise(error,
                 "save the log again with each record whole on one "
                 "line, or put # before this line to leave its call out");
    return -EINVAL;
}

/* From the right, since ausearch -i does not quote comm and exe, which the tool
 * chooses and could fill with fields of its own. */
static int split_fields(char *text, const char *values[FIELD_COUNT],
                        struct error *error)
{
    const char *start = strstr(text, "auid=");

    if (start && strstr(start + 1, " auid=")) {
        return fail_damaged(error, "runs into the next record", "");
    }
    for (size_t i = FIELD_COUNT; i-- > 0;) {
        char *key = (char *)text_find_last(text, field_keys[i]);

        if (!key) {
            return fail_damaged(error, "is cut short or damaged: it lacks",
                                field_keys[i]);
        }
        values[i] = key + strlen(field_keys[i]);
        *key = '\0';
    }
    return 0;
}

static bool is_hex(const char *text)
{
    return *text && !text[strspn(text, "0123456789abcdefABCDEF")];
}

/* The kernel writes a name in hex if it has a space, a quote or an odd byte. */
static char *decode_name(const char *value, bool raw)
{
    size_t length = strlen(value);
    AUTO_STRBUF name = {0};

    if (length >= 2 && value[0] == '"' && value[length - 1] == '"') {
        return string_format("%.*s", (int)length - 2, value + 1);
    }
    if (!raw || !is_hex(value) || length % 2) {
        return string_copy(value);
    }
    for (; *value; value += 2) {
        const char digits[] = {value[0], value[1], '\0'};
        const char byte = (char)strtoul(digits, NULL, 16);

        strbuf_add_bytes(&name, &byte, 1);
    }
    return strbuf_take(&name);
}

static char *decode_exe(const char *value, bool raw)
{
    static const char deleted[] = " (deleted)";
    AUTO_FREE char *path = decode_name(value, raw);
    char *mark = (char *)text_find_last(path, deleted);

    if (string_equal(mark, deleted)) {
        *mark = '\0';
    }
    return *path == '/' ? TAKE(path, NULL) : NULL;
}

static uint32_t parse_arch(const char *value)
{
    for (size_t i = 0; i < COUNT_OF(audit_arches); i++) {
        if (string_equal(value, audit_arches[i].name)) {
            return abis[audit_arches[i].abi].audit_arch;
        }
    }
    return is_hex(value) && strlen(value) == 8
               ? (uint32_t)strtoul(value, NULL, 16)
               : 0;
}

static uint32_t number_of_name(const char *name, enum abi abi)
{
    const struct syscall *syscall = syscall_by_name(name);

    return syscall ? syscall_number(syscall, abi) : SYSCALL_ABSENT;
}

static bool parse_syscall(const char *value, enum abi abi, uint32_t *ret_number)
{
    const char *unnamed = text_after(value, "unknown-syscall(");
    const char *digits = unnamed ?: value;
    char *end = NULL;
    long long number = strtoll(digits, &end, 10);

    if (end > digits) {
        *ret_number = (uint32_t)number;
        return string_equal(end, unnamed ? ")" : "") && number >= INT32_MIN &&
               number <= UINT32_MAX;
    }
    *ret_number = number_of_name(value, abi);
    for (size_t i = 0; i < COUNT_OF(audit_names); i++) {
        if (*ret_number == SYSCALL_ABSENT &&
            string_equal(value, audit_names[i].audit)) {
            *ret_number = number_of_name(audit_names[i].kernel, abi);
        }
    }
    return *ret_number != SYSCALL_ABSENT;
}

/* Returns a new string: the line, or its message if it is the JSON of
 * journalctl or dmesg. Returns NULL if that message is cut short. */
static char *unwrap(const char *line)
{
    const char *key = strstr(line, "\"MESSAGE\"") ?: strstr(line, "\"msg\"");
    const char *rest = key ? strchr(key + 1, '"') + 1 : "";

    rest += strspn(rest, " ");
    if (*rest != ':' || !strchr("{\"", line[strspn(line, " \t\x1e")])) {
        return string_copy(line);
    }
    AUTO_JSON *message = json_tokener_parse(rest + 1);
    return json_object_is_type(message, json_type_string)
               ? string_copy(json_object_get_string(message))
               : NULL;
}

int kernel_record_parse(const char *line, struct kernel_record *record,
                        struct error *error)
{
    AUTO_FREE char *text = unwrap(line);
    const char *values[FIELD_COUNT] = {0};

    if (!text) {
        return fail_damaged(error, "is cut short", "");
    }
    TRY(split_fields(text, values, error));
    uint32_t arch = parse_arch(values[FIELD_ARCH]);
    if (abi_of_call(arch, 0) == ABI_COUNT) {
        error_describe(error, 0, "a seccomp record has the unknown arch=%s",
                       values[FIELD_ARCH]);
        error_advise(error, "give the log of an x86-64 or arm64 machine");
        return -EINVAL;
    }
    if (!parse_syscall(values[FIELD_SYSCALL], abi_of_call(arch, 0),
                       &record->number)) {
        error_describe(error, 0, "a seccomp record has the unknown syscall=%s",
                       values[FIELD_SYSCALL]);
        error_advise(error, "give the call's number, as ausearch --raw does");
        return -EINVAL;
    }
    /* After ausearch -i, a name such as dd only looks like hex. */
    bool raw = is_hex(values[FIELD_ARCH]);
    record->abi = abi_of_call(arch, record->number);
    record->comm = decode_name(values[FIELD_COMM], raw);
    record->exe = decode_exe(values[FIELD_EXE], raw);
    return 0;
}
