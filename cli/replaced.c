#include "cli/replaced.h"

#include "cli/cli.h"
#include "core/access/set.h"
#include "core/profile/profile_json.h"
#include "core/trace/trace_json.h"

#include <string.h>

enum {
    RULES_SHOWN = 4,
    GRANTS_SHOWN = 20,
};

struct old_file {
    bool present;
    struct text content;
    json_object *document; /* NULL unless it is JSON */
};

static void old_file_done(struct old_file *old)
{
    text_done(&old->content);
    json_object_put(old->document);
}

#define AUTO_OLD_FILE CLEANUP(old_file_done) struct old_file

static struct old_file read_old(const struct output *output)
{
    struct old_file old = {0};
    struct error ignored;

    old.present = output_read_old(output, &old.content);
    json_parse(&old.content, output->name, &old.document, &ignored);
    return old;
}

static void say_kept(const struct output *output, const char *what,
                     const char *path)
{
    cli_warn("%s is %s, so it is kept as %s", output->name, what, path);
}

/* Keeps the old file if told what it is. */
static int write_over(const struct output *output, const struct text *content,
                      const char *what, struct error *error)
{
    AUTO_FREE char *path = NULL;

    if (!what) {
        return output_write(output, content, error);
    }
    TRY(output_write_keeping(output, content, &path, error));
    say_kept(output, what, path);
    return 0;
}

int replaced_by_trace(const struct output *output, const struct text *content,
                      size_t *ret_workloads, struct error *error)
{
    AUTO_OLD_FILE old = read_old(output);
    struct node root = node_root(old.document, output->name);
    struct error ignored;

    *ret_workloads = 0;
    if (trace_recognise(old.document)) {
        node_array(MEMBER(&root, "workloads"), ret_workloads, &ignored);
        return output_write(output, content, error);
    }
    return write_over(output, content, old.present ? "not a trace" : NULL,
                      error);
}

static void say_nothing(const char *format, ...)
{
    (void)format;
}

static bool has_like(const struct profile *profile, const struct rule *wanted)
{
    const position_list *kin =
        syscall_index_find(&profile->index, &wanted->pattern);

    array_each(position, kin) {
        const struct rule *rule = &profile->rules.items[*position];

        if (rule->origin != ORIGIN_RUNTIME &&
            action_permits(rule->action) == action_permits(wanted->action) &&
            pattern_covers(&rule->pattern, &wanted->pattern)) {
            return true;
        }
    }
    return false;
}

static void list_lost(const struct profile *old, const struct profile *new,
                      struct word_set *lost)
{
    AUTO_ACCESS_SET denied = access_set_of(&new->access.denied);

    if (old->access.enforced && !new->access.enforced) {
        word_set_add(lost, "the limit on files and ports");
    }
    array_each(rule, &old->rules) {
        AUTO_TEXT words = {0};

        if (rule->origin == ORIGIN_USER && !has_like(new, rule)) {
            text_add(&words, action_permits(rule->action) ? "allow " : "deny ");
            notation_format(&rule->pattern, &words);
            word_set_add(lost, words.data);
        }
    }
    array_each(denial, &old->access.denied) {
        AUTO_FREE char *words = string_format("deny %s", *denial);

        if (!access_set_denies(&denied, *denial)) {
            word_set_add(lost, words);
        }
    }
}

/* A file rule does not say whether it was learned or given. Losing a learned
 * one is routine, so no copy is kept for these. */
static void warn_of_lost_grants(const struct output *output,
                                const struct access_rules *old,
                                const struct access_rules *new)
{
    AUTO_ACCESS_SET granted = access_set_of(&new->rules);
    AUTO_ACCESS_SET denied = access_set_of(&new->denied);
    AUTO_WORDS lost = {0};
    AUTO_TEXT list = {0};

    array_each(rule, &old->rules) {
        if (!access_set_covers(&granted, *rule) &&
            !access_set_denies(&denied, *rule)) {
            words_push(&lost, *rule);
        }
    }
    if (new->enforced && lost.count) {
        words_sort(&lost);
        words_join(&lost, GRANTS_SHOWN, &list);
        cli_warn("%s no longer grants %s", output->name, list.data);
        cli_detail("give --allow for any that the tool still needs");
    }
}

int replaced_by_profile(const struct output *output, const struct text *content,
                        const struct profile *profile, struct error *error)
{
    AUTO_OLD_FILE old = read_old(output);
    AUTO_PROFILE earlier = {0};
    AUTO_WORD_SET lost = {0};
    AUTO_TEXT list = {0};
    struct error ignored;

    if (!old.present || !profile) {
        return output_write(output, content, error);
    }
    if (trace_recognise(old.document)) {
        return write_over(output, content, "a trace", error);
    }
    if (!old.document || profile_read(old.document, output->name, say_nothing,
                                      &earlier, &ignored) < 0) {
        return write_over(output, content, "not a profile that snug can read",
                          error);
    }
    list_lost(&earlier, profile, &lost);
    if (lost.list.count) {
        AUTO_FREE char *path = NULL;

        TRY(output_write_keeping(output, content, &path, error));
        words_join(&lost.list, RULES_SHOWN, &list);
        cli_warn("%s loses your own rules: %s", output->name, list.data);
        cli_detail("the old profile is kept as %s; give it as an input to "
                   "carry them over",
                   path);
    } else {
        TRY(output_write(output, content, error));
    }
    warn_of_lost_grants(output, &earlier.access, &profile->access);
    return 0;
}

/* What a file is that must not be lost, or NULL. */
static const char *name_if_precious(const struct old_file *old)
{
    const char *text = old->content.data ?: "";

    if (!old->document) {
        bool meant = text[strspn(text, " \t\r\n")] == '{' ||
                     strstr(text, "\"defaultAction\"");

        return meant ? "JSON that snug cannot read" : NULL;
    }
    if (trace_recognise(old->document)) {
        return "a trace";
    }
    return json_object_object_get_ex(old->document, "defaultAction", NULL)
               ? "a profile"
               : NULL;
}

int replaced_by_other(const struct output *output, const struct text *content,
                      struct error *error)
{
    AUTO_OLD_FILE old = read_old(output);

    return write_over(output, content, name_if_precious(&old), error);
}

int replaced_by_report_later(const struct output *output, struct error *error)
{
    AUTO_OLD_FILE old = read_old(output);
    AUTO_FREE char *path = NULL;
    const char *what = name_if_precious(&old);

    /* The tool may yet write to the file, and so to any second link. */
    if (what) {
        TRY(output_copy_old(output, &old.content, &path, error));
        say_kept(output, what, path);
    }
    return 0;
}

void replaced_warn_if_strayed(const struct output *output)
{
    if (output_has_strayed(output)) {
        cli_warn("a link on the way to %s has changed, and was not followed",
                 output->name);
        cli_detail("the file is in %s",
                   output->folder < 0 ? output->path
                                      : "the directory that it led to before");
    }
}
