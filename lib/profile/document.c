#include "lib/profile/document.h"

#include "lib/profile/lookalike.h"
#include "lib/profile/ready_made.h"
#include "lib/profile/wrapper.h"
#include "lib/trace/trace_json.h"
#include "lib/util/text.h"
#include "lib/util/yaml_in.h"

#include <string.h>

bool profile_is_bare(json_object *document)
{
    const struct node root = node_root(document, "");

    return wrapper_of(document) == WRAPPER_NONE &&
           node_member(&root, "defaultAction").value;
}

bool profile_recognise(json_object *document)
{
    return profile_is_bare(document) || wrapper_of(document) != WRAPPER_NONE;
}

/* Nearly any text is YAML of some kind, so only a manifest is read as that. */
static bool is_manifest(const char *text)
{
    return !strchr("{[/", text[strspn(text, " \t\r\n")]) &&
           (strstr(text, "apiVersion") || strstr(text, "SeccompProfile"));
}

static int parse_manifest(const struct strbuf *text, const char *path,
                          json_object **ret_document, struct error *error)
{
    AUTO_JSON *documents = NULL;
    json_object *resource = NULL;

    TRY(yaml_parse(text, path, &documents, error));
    TRY(wrapper_find_resource(documents, path, &resource, error));
    *ret_document = json_object_get(resource);
    return 0;
}

bool document_is_meant_as_profile(const char *text)
{
    return strcasestr(text, "\"defaultAction\"");
}

int document_parse(const struct strbuf *content, const char *path,
                   json_object **ret_document, struct error *error)
{
    AUTO_STRBUF text = {0};
    AUTO_JSON *document = NULL;

    TRY(text_decode(content, path, &text, error));
    if (is_manifest(strbuf_string(&text))) {
        return parse_manifest(&text, path, ret_document, error);
    }
    int result = json_parse_text(&text, path, &document, error);
    if (result < 0
            ? !document_is_meant_as_profile(strbuf_string(&text))
            : !(profile_recognise(document) || trace_recognise(document))) {
        TRY(lookalike_reject(strbuf_string(&text), path, error));
    }
    TRY(result);
    *ret_document = TAKE(document, NULL);
    return 0;
}

int document_load(const char *path, notify_fn *warn, json_object **ret_document,
                  struct error *error)
{
    AUTO_STRBUF content = {0};

    TRY(ready_made_or_file(path, warn, &content, error));
    return document_parse(&content, path, ret_document, error);
}
