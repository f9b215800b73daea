/* The addresses in a trace, for snug show. */
#pragma once

#include "lib/trace/trace.h"
#include "review/page.h"

void show_peers(const struct trace *trace, struct page *page);
