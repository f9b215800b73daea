/* Lists and sets of strings. Each owns copies of its strings. */
#pragma once

#include "lib/util/error.h"
#include "lib/util/lookup.h"
#include "lib/util/strbuf.h"

typedef ARRAY(char *) strv;

#define AUTO_STRV CLEANUP(strv_done) strv

void strv_done(strv *strings);
void strv_push(strv *strings, const char *string);
/* These two read the whole list. If it grows with the input, use a set. */
bool strv_contains(const strv *strings, const char *string);
/* Returns whether the string was new. */
bool strv_add(strv *strings, const char *string);

/* Also drops repeats. */
void strv_sort(strv *strings);
/* Adds the others, and sorts. */
void strv_merge(strv *strings, const strv *others);
/* Writes "a, b and c", or past the limit "a, b and 5 more". */
void strv_join(const strv *strings, size_t limit, struct strbuf *out);

/* Says that, between the two other parts, unless the list is empty. */
void strv_notify(notify_fn *notify, const char *before, const strv *strings,
                 size_t limit, const char *after);

struct strset {
    strv list; /* in the order in which they were added */
    struct lookup lookup;
};

#define AUTO_STRSET CLEANUP(strset_done) struct strset

void strset_done(struct strset *set);
bool strset_has(const struct strset *set, const char *string);
/* Returns whether the string was new. */
bool strset_add(struct strset *set, const char *string);
/* Empties the set, and hands over its list. */
strv strset_take(struct strset *set);
