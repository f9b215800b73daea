/* From traces and profiles to findings. Each fills an empty page. */
#pragma once

#include "core/profile/policy.h"
#include "core/trace/trace.h"
#include "review/page.h"

enum level {
    LEVEL_LOW,
    LEVEL_MEDIUM,
    LEVEL_HIGH,
    LEVEL_COUNT,
};

extern const char *const level_names[LEVEL_COUNT];

/* A file that was read: a trace if it has workloads, or else a profile. */
struct subject {
    const char *path;
    json_object *document;
    struct trace trace;
    struct profile profile;
    struct policy policies[VIEW_COUNT];
};

#define AUTO_SUBJECT CLEANUP(subject_done) struct subject

enum subject_kind {
    SUBJECT_EITHER,
    SUBJECT_TRACE,
    SUBJECT_PROFILE,
};

int subject_load(const char *path, enum subject_kind kind, notify_fn *warn,
                 struct subject *subject, struct error *error);
void subject_done(struct subject *subject);
/* A profile's entries as its file has them, and the names in one. */
size_t subject_count_entries(const struct subject *subject);
struct node subject_entry(const struct subject *subject, size_t index);
void subject_list_names(const struct node *entry, struct word_set *names);
/* From a bit for each view to a list of "snug run" and "container". */
json_object *subject_name_views(unsigned views);

/* With patterns, it says why those calls are there. */
void review_show(const struct subject *subject, const pattern_list *patterns,
                 struct page *page);
/* The trace, which may be NULL, gives each new call's site. */
int review_diff(const struct subject *old, const struct subject *new,
                const struct trace *trace, struct page *page, bool *ret_wider,
                struct error *error);
/* Gives the highest level found, or -1. */
int review_audit(const struct subject *subject, struct page *page,
                 int *ret_highest, struct error *error);
