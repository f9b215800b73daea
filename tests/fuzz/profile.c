/* The profile reader, and all that stands between it and the kernel. */
#include "core/filter/compile.h"
#include "core/profile/edit.h"
#include "core/profile/profile_json.h"
#include "tests/fuzz/fuzz.h"

static void ignore(const char *format, ...)
{
    (void)format;
}

static void compile(const struct profile *profile, enum policy_view view)
{
    struct error error = {0};
    AUTO_POLICY policy = {0};
    AUTO_FILTER filter = {0};

    if (passed(policy_build(profile, view, &policy, &error), &error) &&
        !passed(filter_compile(&policy, &filter, &error), &error)) {
        require(filter.code.count > FILTER_LENGTH_LIMIT,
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
    AUTO_TEXT out = {0};

    if (!passed(profile_flatten(profile, &flat, &error), &error) ||
        flat.rules.count == 0) {
        return;
    }
    struct pattern hole = flat.rules.items[0].pattern;
    hole.conditions[SYSCALL_ARGUMENTS - 1] =
        (struct condition){COMPARE_BITS, hole.syscall ? 3 : 0, 0};
    if (!passed(profile_carve(&flat, &hole, true, &error), &error)) {
        return;
    }
    profile_sort(&flat);
    profile_write(&flat, &out);
    require(json_parse(&out, "output", &document, &error) == 0 &&
                profile_read(document, "output", ignore, &again, &error) == 0,
            "snug reads the profile that it wrote", error.message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    AUTO_JSON *document = NULL;
    AUTO_PROFILE profile = {0};

    if (passed(parse_bytes(data, size, &document, &error), &error) &&
        passed(profile_read(document, "input", ignore, &profile, &error),
               &error)) {
        compile(&profile, size % 2 ? VIEW_SNUG : VIEW_ENGINE);
        rewrite(&profile);
    }
    return 0;
}
