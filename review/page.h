/* A command's findings. The JSON is the one model; text and Markdown draw it.
 */
#pragma once

#include "core/base/json_out.h"

enum page_format {
    PAGE_TEXT,
    PAGE_JSON,
    PAGE_MARKDOWN,
    PAGE_FORMAT_COUNT,
};

extern const char *const page_format_names[PAGE_FORMAT_COUNT];

enum column_style {
    COLUMN_PLAIN,  /* a list is joined by commas */
    COLUMN_STATUS, /* words such as "high" and "closed" take a colour */
    COLUMN_LINES,  /* a list has a line for each item */
    COLUMN_BAR,    /* a number, drawn against the column's largest */
};

struct column {
    const char *key;
    const char *heading;
    enum column_style style;
};

enum {
    PAGE_COLUMN_LIMIT = 6
};

struct table {
    const char *key;
    const char *title;
    const char *if_empty;         /* NULL leaves an empty table out */
    const struct column *columns; /* up to the limit, and then a zeroed one */
};

struct page {
    json_object *document;
    char *title;
    ARRAY(const struct table *) tables;
    struct word_set notes;
};

struct page_style {
    enum page_format format;
    bool colour;
    size_t width;
};

#define AUTO_PAGE CLEANUP(page_done) struct page

void page_start(struct page *page, const char *kind, const char *format, ...)
    PRINTF_LIKE(3);
/* The table must outlive the page. Returns its array of rows. */
json_object *page_add_table(struct page *page, const struct table *table);
void page_note(struct page *page, const char *format, ...) PRINTF_LIKE(2);
void page_write(struct page *page, const struct page_style *style,
                struct text *out);
void page_done(struct page *page);

/* Appends a row, given keys and their strings in turn. */
#define page_add_row(rows, ...) \
    page_add_pairs((rows), (const char *const[]){__VA_ARGS__, NULL})
json_object *page_add_pairs(json_object *rows, const char *const *pairs);

/* For the two ways of drawing: a cell's lines, safe for a terminal. */
void page_read_cell(json_object *rows, size_t row, const struct column *column,
                    uint64_t largest, word_list *lines);
/* The number that a full bar stands for. */
uint64_t page_find_largest(json_object *rows, const struct table *table);
void page_draw_text(const struct page *page, const struct page_style *style,
                    struct text *out);
void page_draw_markdown(const struct page *page, struct text *out);
