/* From a file to the document that it holds, be that JSON or YAML. */
#pragma once

#include "lib/util/json_in.h"

/* The document is an object. Of YAML, it is the one SeccompProfile in the
 * stream. For a file that is often taken for a profile, such as a systemd unit,
 * the error says what it is. */
int document_parse(const struct strbuf *content, const char *path,
                   json_object **ret_document, struct error *error);
/* The path may be the name of a ready-made profile. */
int document_load(const char *path, notify_fn *warn, json_object **ret_document,
                  struct error *error);

/* Whether the text is meant as a JSON profile, even if it does not parse. A log
 * that quotes one escapes the quotes. */
bool document_is_meant_as_profile(const char *text);

/* Whether it is a Docker profile, a SeccompProfile or a config.json. */
bool profile_recognise(json_object *document);
/* Whether it is a Docker profile, with nothing around it. */
bool profile_is_bare(json_object *document);
