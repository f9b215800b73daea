#include "cli/render.h"

enum {
    BAR_WIDTH = 24
};

const char *const page_format_names[PAGE_FORMAT_COUNT] = {
    [PAGE_TEXT] = "text",
    [PAGE_JSON] = "json",
    [PAGE_MARKDOWN] = "markdown",
};

static json_object *find_cell(json_object *rows, size_t row,
                              const struct column *column)
{
    return json_object_object_get(json_object_array_get_idx(rows, row),
                                  column->key);
}

uint64_t page_find_largest(json_object *rows, const struct table *table)
{
    uint64_t largest = 1;

    for (const struct column *column = table->columns; column->key; column++) {
        for (size_t row = 0; column->style == COLUMN_BAR &&
                             row < json_object_array_length(rows);
             row++) {
            uint64_t value =
                json_object_get_uint64(find_cell(rows, row, column));

            largest = value > largest ? value : largest;
        }
    }
    return largest;
}

static void draw_bar(uint64_t value, uint64_t largest, struct strbuf *out)
{
    for (uint64_t i = 0; i < (value * BAR_WIDTH + largest - 1) / largest; i++) {
        strbuf_add(out, "%s#", i ? "" : " ");
    }
}

void page_read_cell(json_object *rows, size_t row, const struct column *column,
                    uint64_t largest, strv *lines)
{
    json_object *cell = find_cell(rows, row, column);
    bool list = json_object_is_type(cell, json_type_array);
    size_t count = list ? json_object_array_length(cell) : cell != NULL;
    AUTO_STRBUF line = {0};

    for (size_t i = 0; i < count; i++) {
        strbuf_separate(&line, ", ");
        strbuf_add_printable(
            &line, json_object_get_string(
                       list ? json_object_array_get_idx(cell, i) : cell));
        if (column->style == COLUMN_BAR) {
            draw_bar(json_object_get_uint64(cell), largest, &line);
        }
        if (column->style == COLUMN_LINES || i + 1 == count) {
            *array_push(lines) = string_copy(strbuf_string(&line));
            strbuf_done(&line);
        }
    }
}

void page_write(struct page *page, const struct page_style *style,
                struct strbuf *out)
{
    if (style->format == PAGE_TEXT) {
        page_draw_text(page, style, out);
    } else if (style->format == PAGE_MARKDOWN) {
        page_draw_markdown(page, out);
    } else {
        json_set(page->document, "notes", json_new_strv(&page->notes.list));
        json_finish(TAKE(page->document, NULL), out);
    }
}
