/* A page of findings as text, Markdown or JSON. */
#pragma once

#include "review/page.h"

enum page_format {
    PAGE_TEXT,
    PAGE_JSON,
    PAGE_MARKDOWN,
    PAGE_FORMAT_COUNT,
};

extern const char *const page_format_names[PAGE_FORMAT_COUNT];

struct page_style {
    enum page_format format;
    bool colour;
    size_t width;
};

void page_write(struct page *page, const struct page_style *style,
                struct strbuf *out);

/* For text and Markdown: a cell's lines, safe for a terminal. */
void page_read_cell(json_object *rows, size_t row, const struct column *column,
                    uint64_t largest, strv *lines);
/* The number that a full bar stands for. */
uint64_t page_find_largest(json_object *rows, const struct table *table);
void page_draw_text(const struct page *page, const struct page_style *style,
                    struct strbuf *out);
void page_draw_markdown(const struct page *page, struct strbuf *out);
