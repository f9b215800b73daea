/* The profile readers, and all that stands between them and the kernel. */
#include "gen/edit.h"
#include "lib/plan/plan.h"
#include "lib/profile/profile_json.h"
#include "tests/fuzz/fuzz.h"

static void compile(const struct profile *profile, enum enforcer enforcer)
{
    const struct plan_options options = {.enforcer = enforcer,
                                         .warn = notify_nobody};
    const struct host host = {profile->machine, KERNEL_RELEASE(6, 1),
                              .landlock_abi = LANDLOCK_NEWEST};
    struct error error = {0};
    AUTO_PLAN plan = {0};

    if (passed(plan_build(profile, &host, &options, &plan, &error), &error) &&
        !passed(plan_compile(&plan, &error), &error)) {
        require(plan.filters[FILTER_PROFILE].program.code.count >
                    FILTER_LENGTH_LIMIT,
                "only its size keeps a policy from compiling", error.message);
    }
}

/* As gen does, with a denial that cuts up the first rule's syscall. */
static void rewrite(const struct profile *profile)
{
    struct error error = {0};
    AUTO_PROFILE flat = {0};
    AUTO_PROFILE again = {0};
    AUTO_JSON *document = NULL;
    AUTO_STRBUF out = {0};

    if (!passed(profile_flatten(profile, &flat, &error), &error) ||
        flat.rules.count == 0) {
        return;
    }
    struct rule hole = {.pattern = flat.rules.items[0].pattern};
    hole.pattern.conditions[SYSCALL_ARGUMENTS - 1] =
        (struct condition){COMPARE_BITS, hole.pattern.syscall ? 3 : 0, 0};
    if (!passed(profile_subtract(&flat, &hole, RULES_GRANTS, &error), &error)) {
        return;
    }
    profile_sort(&flat);
    profile_write(&flat, &out);
    require(json_parse(&out, "output", &document, &error) == 0 &&
                profile_read(document, "output", notify_nobody, &again,
                             &error) == 0,
            "snug reads the profile that it wrote", error.message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    AUTO_JSON *document = NULL;
    AUTO_PROFILE profile = {0};
    AUTO_STRBUF content = {0};

    strbuf_add_bytes(&content, data, size);
    if (passed(document_parse(&content, "input", &document, &error), &error) &&
        passed(profile_read(document, "input", notify_nobody, &profile, &error),
               &error)) {
        compile(&profile, size % 2 ? ENFORCER_SNUG : ENFORCER_ENGINE);
        rewrite(&profile);
    }
    return 0;
}
