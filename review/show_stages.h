/* What a server needs only to start, and what it keeps while serving. */
#pragma once

#include "review/review.h"

/* Adds nothing unless some workload became ready. */
void show_stages_of_trace(const struct trace *trace, struct page *page);
/* The plan must have a serving stage. */
void show_stages_of_plan(const struct plan *plan, struct page *page);
