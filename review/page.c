#include "review/page.h"

enum {
    PAGE_VERSION = 1,
    BAR_WIDTH = 24,
};

const char *const page_format_names[PAGE_FORMAT_COUNT] = {
    [PAGE_TEXT] = "text",
    [PAGE_JSON] = "json",
    [PAGE_MARKDOWN] = "markdown",
};

void page_start(struct page *page, const char *kind, const char *format, ...)
{
    AUTO_TEXT title = {0};
    va_list arguments;

    va_start(arguments, format);
    text_add_list(&title, format, arguments);
    va_end(arguments);
    *page = (struct page){.document = json_new_object(),
                          .title = text_take(&title)};
    json_set(page->document, "format", json_new_string(kind));
    json_set(page->document, "version", json_new_unsigned(PAGE_VERSION));
}

json_object *page_add_table(struct page *page, const struct table *table)
{
    *array_push(&page->tables) = table;
    return json_set(page->document, table->key, json_new_array());
}

json_object *page_add_pairs(json_object *rows, const char *const *pairs)
{
    json_object *row = json_append(rows, json_new_object());

    for (; *pairs; pairs += 2) {
        json_set(row, pairs[0], json_new_string(pairs[1]));
    }
    return row;
}

void page_note(struct page *page, const char *format, ...)
{
    AUTO_TEXT note = {0};
    va_list arguments;

    va_start(arguments, format);
    text_add_list(&note, format, arguments);
    va_end(arguments);
    word_set_add(&page->notes, note.data);
}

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

static void draw_bar(uint64_t value, uint64_t largest, struct text *out)
{
    for (uint64_t i = 0; i < (value * BAR_WIDTH + largest - 1) / largest; i++) {
        text_add(out, "%s#", i ? "" : " ");
    }
}

void page_read_cell(json_object *rows, size_t row, const struct column *column,
                    uint64_t largest, word_list *lines)
{
    json_object *cell = find_cell(rows, row, column);
    bool list = json_object_is_type(cell, json_type_array);
    size_t count = list ? json_object_array_length(cell) : cell != NULL;
    AUTO_TEXT line = {0};

    for (size_t i = 0; i < count; i++) {
        text_separate(&line, ", ");
        text_add_printable(
            &line, json_object_get_string(
                       list ? json_object_array_get_idx(cell, i) : cell));
        if (column->style == COLUMN_BAR) {
            draw_bar(json_object_get_uint64(cell), largest, &line);
        }
        if (column->style == COLUMN_LINES || i + 1 == count) {
            *array_push(lines) = string_copy(text_string(&line));
            text_done(&line);
        }
    }
}

void page_write(struct page *page, const struct page_style *style,
                struct text *out)
{
    if (style->format == PAGE_TEXT) {
        page_draw_text(page, style, out);
    } else if (style->format == PAGE_MARKDOWN) {
        page_draw_markdown(page, out);
    } else {
        json_set(page->document, "notes", json_new_words(&page->notes.list));
        json_finish(TAKE(page->document, NULL), out);
    }
}

void page_done(struct page *page)
{
    json_object_put(page->document);
    free(page->title);
    free(page->tables.items);
    word_set_done(&page->notes);
}
