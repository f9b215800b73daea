/* From traces and profiles to findings. Each fills an empty page. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/trace/trace.h"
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
    struct plan plans[ENFORCER_COUNT];
};

#define AUTO_SUBJECT CLEANUP(subject_done) struct subject

/* The ways in which a profile is enforced: by each enforcer, and then this. */
enum {
    VIEW_SERVING = ENFORCER_COUNT, /* by snug run, once a process is ready */
    VIEW_COUNT,
};

enum subject_kind {
    SUBJECT_EITHER,
    SUBJECT_TRACE,
    SUBJECT_PROFILE,
};

int subject_load(const char *path, enum subject_kind kind, notify_fn *warn,
                 struct subject *subject, struct error *error);
/* Builds the plans from the profile. */
int subject_plan(struct subject *subject, notify_fn *warn, struct error *error);
void subject_done(struct subject *subject);
/* Without stages, serving is under the whole life's plan. */
const struct plan *subject_view(const struct subject *subject, unsigned view);
/* From a bit for each view to a list such as "snug run" and "container". */
json_object *subject_name_enforcers(unsigned views);

/* With patterns, it says why those calls are there. */
void review_show(const struct subject *subject, const pattern_list *patterns,
                 struct page *page);
/* Says why a file or port is allowed, or which workloads used it. */
void review_show_access(const struct subject *subject,
                        const struct access_rule *asked, struct page *page);
/* The trace, which may be NULL, gives each new call's site. */
int review_diff(const struct subject *old, const struct subject *new,
                const struct trace *trace, notify_fn *progress,
                struct page *page, bool *ret_wider, struct error *error);
/* Gives the highest level found, or -1. */
int review_audit(const struct subject *subject, struct page *page,
                 int *ret_highest, struct error *error);
