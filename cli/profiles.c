#include "cli/findings.h"
#include "lib/profile/ready_made.h"

static void list(struct strbuf *out)
{
    for (size_t i = 0; i < ready_made_count; i++) {
        const struct ready_made *profile = &ready_made[i];

        strbuf_add(out, "%-9s%s", profile->name, profile->summary);
        if (ready_made_is_foreign(profile)) {
            strbuf_add(out, " (%s only)", abi_names[profile->machine]);
        }
        strbuf_add(out, "\n");
    }
}

static int unpack(const char *name, struct strbuf *out, struct error *error)
{
    const struct ready_made *profile = ready_made_find(name);

    if (profile) {
        return ready_made_unpack(profile, out, error);
    }
    const char *like = ready_made_suggest(name);
    error_describe(error, 0, "no ready-made profile is called '%s'", name);
    if (like) {
        error_advise(error, "did you mean %s?", like);
    } else {
        error_advise(error, "snug profiles lists them");
    }
    return -ENOENT;
}

static int run(int argc, char **argv, struct outcome *outcome,
               struct error *error)
{
    const struct cli_option options[] = {{0}};
    AUTO_STRBUF text = {0};
    char **rest = NULL;

    TRY(findings_parse(&subcommand_profiles, options, argc, argv, 0, 1, &rest,
                       error));
    if (*rest) {
        TRY(unpack(*rest, &text, error));
    } else {
        list(&text);
    }
    TRY(cli_print(&text, error));
    outcome->status = 0;
    return 0;
}

const struct subcommand subcommand_profiles = {
    .name = "profiles",
    .summary = "List the ready-made profiles, or print one",
    .usage = "  snug profiles [NAME]\n",
    .examples = "  snug profiles\n"
                "  snug profiles shell >shell.json\n",
    .run = run,
};
