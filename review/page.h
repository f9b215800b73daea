/* A subcommand's findings, as JSON from which the other formats are drawn. */
#pragma once

#include "lib/util/json_out.h"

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
    struct strset notes;
};

#define AUTO_PAGE CLEANUP(page_done) struct page

void page_start(struct page *page, const char *kind, const char *format, ...)
    PRINTF_LIKE(3);
/* The table must outlive the page. Returns its array of rows. */
json_object *page_add_table(struct page *page, const struct table *table);
void page_note(struct page *page, const char *format, ...) PRINTF_LIKE(2);
void page_done(struct page *page);

/* Appends a row, given keys and their strings in turn. */
#define page_add_row(rows, ...) \
    page_add_pairs((rows), (const char *const[]){__VA_ARGS__, NULL})
json_object *page_add_pairs(json_object *rows, const char *const *pairs);
