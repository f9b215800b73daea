#include "process/self.h"

#include "lib/plan/compile.h"
#include "lib/syscall/notation.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

int self_drop_capabilities(struct error *error)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    return syscall(SYS_capset, &header, none) < 0
               ? error_system(error, "cannot drop capabilities")
               : 0;
}

int self_allow_only(const char *calls, struct error *error)
{
    AUTO_PROFILE profile = {.machine = ABI_NATIVE,
                            .abis = ABI_BIT(ABI_NATIVE),
                            .default_action = ACTION_ERRNO(EPERM)};
    AUTO_ARRAY pattern_list patterns = {0};
    AUTO_POLICY policy = {0};
    AUTO_FILTER filter = {0};

    TRY(notation_parse_list(calls, &patterns, error));
    array_each(pattern, &patterns) {
        profile_add(&profile, pattern, SECCOMP_RET_ALLOW, ORIGIN_USER, NULL);
    }
    profile_add(&profile,
                &(struct pattern){.syscall = syscall_by_name("clone3")},
                ACTION_ERRNO(ENOSYS), ORIGIN_USER, NULL);
    TRY(policy_build(&profile, ENFORCER_SNUG, &policy, error));
    TRY(filter_compile(&policy, &filter, error));
    TRY(filter_set_no_new_privs(error));
    return filter_load(&filter, error);
}
