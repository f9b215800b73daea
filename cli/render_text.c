#include "cli/render.h"

#include <string.h>

enum {
    GAP = 2,
    NARROWEST = 20,
};

static const char bold[] = "1";

struct grid {
    const struct table *table;
    const struct page_style *style;
    uint64_t largest;
    size_t count;
    size_t widths[PAGE_COLUMN_LIMIT];
};

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xc0) != 0x80;
}

static size_t measure(const char *string)
{
    size_t width = 0;

    for (; *string; string++) {
        width += starts_character(*string);
    }
    return width;
}

/* Breaks at a space outside brackets if it can, then at any space. */
static size_t find_break(const char *line, size_t width)
{
    size_t breaks[2] = {0};
    size_t at = 0;
    int depth = 0;

    for (size_t used = 0; line[at]; at++) {
        depth += (line[at] == '(') - (line[at] == ')');
        if (line[at] == ' ') {
            breaks[depth > 0] = at;
        }
        if (starts_character(line[at]) && used++ == width) {
            return breaks[0] ?: breaks[1] ?: at;
        }
    }
    return at;
}

static void wrap(const char *line, size_t width, strv *pieces)
{
    while (*line) {
        size_t length = find_break(line, width);

        *array_push(pieces) = string_format("%.*s", (int)length, line);
        line += length + (line[length] == ' ');
    }
}

static const char *colour_of(const char *string)
{
    static const char *const colours[][2] = {
        {"high", "31"},    {"open", "31"},     {"added", "31"},
        {"widened", "31"}, {"medium", "33"},   {"changed", "33"},
        {"closed", "32"},  {"narrowed", "32"}, {"removed", "32"},
    };

    for (size_t i = 0; i < COUNT_OF(colours); i++) {
        if (string_equal(string, colours[i][0])) {
            return colours[i][1];
        }
    }
    return NULL;
}

static void paint(const struct page_style *style, const char *colour,
                  const char *string, struct strbuf *out)
{
    if (style->colour && colour) {
        strbuf_add(out, "\033[%sm%s\033[0m", colour, string);
    } else {
        strbuf_add(out, "%s", string);
    }
}

static void draw_row(const struct grid *grid, const strv *cells,
                     struct strbuf *out)
{
    for (size_t line = 0;; line++) {
        size_t owed = GAP;
        bool drawn = false;

        for (size_t i = 0; i < grid->count; i++) {
            const char *piece =
                line < cells[i].count ? cells[i].items[line] : "";
            bool status = grid->table->columns[i].style == COLUMN_STATUS;

            if (*piece) {
                strbuf_add(out, "%*s", (int)TAKE(owed, 0), "");
                paint(grid->style, status ? colour_of(piece) : NULL, piece,
                      out);
                drawn = true;
            }
            owed += grid->widths[i] + GAP - measure(piece);
        }
        if (!drawn) {
            return;
        }
        strbuf_add(out, "\n");
    }
}

static void fit_columns(struct grid *grid, json_object *rows)
{
    size_t total = 0;

    for (const struct column *column = grid->table->columns; column->key;
         column++) {
        size_t *width = &grid->widths[grid->count++];

        *width = measure(column->heading);
        for (size_t row = 0; row < json_object_array_length(rows); row++) {
            AUTO_STRV lines = {0};

            page_read_cell(rows, row, column, grid->largest, &lines);
            array_each(line, &lines) {
                *width = measure(*line) > *width ? measure(*line) : *width;
            }
        }
        total += *width + GAP;
    }
    for (; total > grid->style->width; total--) {
        size_t *widest = grid->widths;

        for (size_t i = 0; i < grid->count; i++) {
            widest = grid->widths[i] > *widest ? &grid->widths[i] : widest;
        }
        *widest -= *widest > NARROWEST;
    }
}

static void draw_table(struct grid *grid, json_object *rows, struct strbuf *out)
{
    grid->largest = page_find_largest(rows, grid->table);
    fit_columns(grid, rows);
    for (size_t row = 0; row <= json_object_array_length(rows); row++) {
        strv cells[PAGE_COLUMN_LIMIT] = {0};

        for (size_t i = 0; i < grid->count; i++) {
            AUTO_STRV lines = {0};

            if (row == 0) {
                strv_add(&lines, grid->table->columns[i].heading);
            } else {
                page_read_cell(rows, row - 1, &grid->table->columns[i],
                               grid->largest, &lines);
            }
            array_each(line, &lines) {
                wrap(*line, grid->widths[i], &cells[i]);
            }
        }
        draw_row(grid, cells, out);
        for (size_t i = 0; i < grid->count; i++) {
            strv_done(&cells[i]);
        }
    }
}

static void draw_paragraph(const struct page_style *style, const char *colour,
                           const char *raw, struct strbuf *out)
{
    AUTO_STRBUF printable = {0};
    AUTO_STRV lines = {0};

    strbuf_separate(out, "\n");
    strbuf_add_printable(&printable, raw);
    wrap(strbuf_string(&printable), style->width, &lines);
    array_each(line, &lines) {
        paint(style, colour, *line, out);
        strbuf_add(out, "\n");
    }
}

void page_draw_text(const struct page *page, const struct page_style *style,
                    struct strbuf *out)
{
    draw_paragraph(style, bold, page->title, out);
    array_each(table, &page->tables) {
        json_object *rows =
            json_object_object_get(page->document, (*table)->key);

        if (json_object_array_length(rows)) {
            draw_paragraph(style, bold, (*table)->title, out);
            draw_table(&(struct grid){.table = *table, .style = style}, rows,
                       out);
        } else if ((*table)->if_empty) {
            draw_paragraph(style, NULL, (*table)->if_empty, out);
        }
    }
    array_each(note, &page->notes.list) {
        draw_paragraph(style, NULL, *note, out);
    }
}
