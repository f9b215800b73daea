#include "lib/profile/notes.h"

#include <ctype.h>
#include <string.h>

/* Some are within two letters of a real key, as "notes" is of "names". */
static const char *const *const note_words =
    KEYS("comment", "comments", "note", "notes", "description", "reason", "why",
         "tag", "tags", "date");
static const char *const *const selector_keys =
    KEYS("caps", "arches", "minKernel");

/* Whether there is part of an entry, a condition or a selector in it. */
static bool holds_rule(json_object *value)
{
    const char *meant = NULL;
    bool found = false;

    if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0; !found && i < json_object_array_length(value); i++) {
            found = holds_rule(json_object_array_get_idx(value, i));
        }
    } else if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach(value, name, member) {
            found = found || node_key_is_known(name, selector_keys, &meant) ||
                    holds_rule(member);
        }
    } else if (json_object_is_type(value, json_type_string)) {
        const char *string = json_object_get_string(value);

        found = string_starts(string, "SCMP_") && !strchr(string, ' ');
    }
    return found;
}

static bool is_note(const char *name, const char *meant, json_object *value,
                    enum notes allowed)
{
    if (meant) {
        return string_equal(meant, "comment");
    }
    if (!isalpha((unsigned char)*name)) {
        return true;
    }
    return allowed == NOTES_ANY &&
           (json_object_is_type(value, json_type_string) || !holds_rule(value));
}

int notes_check_keys(const struct node *object, const char *const *keys,
                     enum notes allowed, notify_fn *warn, struct error *error)
{
    TRY(node_is_object(object, error));
    json_object_object_foreach(object->value, name, value) {
        const char *meant = NULL;
        const char *unused = NULL;

        if (node_key_is_known(name, keys, &meant) ||
            (!meant && strncasecmp(name, "x-", 2) == 0)) {
            continue;
        }
        bool plain =
            node_key_is_known(name, note_words, &unused) && !holds_rule(value);
        if (plain && !string_equal(meant, "comment")) {
            meant = NULL;
        }
        int result = node_reject_key(object, name, meant, error);
        if (!plain && !is_note(name, meant, value, allowed)) {
            if (!meant) {
                error_advise(
                    error,
                    "correct it; if it is a note, start the key with \"x-\"");
            }
            return result;
        }
        warn("%s is ignored%s%s", error->message, meant ? "; " : "",
             meant ? error->remedy : "");
    }
    return 0;
}
