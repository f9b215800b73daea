#include "review/page.h"

#include <ctype.h>
#include <string.h>

/* Nothing may become markup, a link, a mention or the end of a cell. */
static void add_escaped(const char *printable, struct text *out)
{
    for (const char *at = printable; *at; at++) {
        bool inside_word = *at == '_' && at > printable &&
                           isalnum((unsigned char)at[-1]) &&
                           isalnum((unsigned char)at[1]);

        if (strchr("\\`*_[]<>|&#~!$", *at) && !inside_word) {
            text_add(out, "\\");
        }
        text_add(out, "%c", *at);
        if (*at == '@' || string_starts(at, "://") ||
            (*at == 'w' && at[1] == '.' && at > printable && at[-1] == 'w')) {
            text_add(out, "&#8203;");
        }
    }
}

static void add_line(const char *start, const char *raw, struct text *out)
{
    AUTO_TEXT printable = {0};

    text_add_printable(&printable, raw);
    text_add(out, "%s", start);
    add_escaped(text_string(&printable), out);
    text_add(out, "\n");
}

static void draw_table(const struct table *table, json_object *rows,
                       struct text *out)
{
    uint64_t largest = page_find_largest(rows, table);
    AUTO_TEXT rule = {0};

    text_add(out, "\n");
    for (const struct column *column = table->columns; column->key; column++) {
        text_add(out, "| %s ", column->heading);
        text_add(&rule, "|---");
    }
    text_add(out, "|\n%s|\n", text_string(&rule));
    for (size_t row = 0; row < json_object_array_length(rows); row++) {
        for (const struct column *column = table->columns; column->key;
             column++) {
            AUTO_WORDS lines = {0};

            page_read_cell(rows, row, column, largest, &lines);
            text_add(out, "| ");
            array_each(line, &lines) {
                text_add(out, "%s", line > lines.items ? "<br>" : "");
                add_escaped(*line, out);
            }
            text_add(out, " ");
        }
        text_add(out, "|\n");
    }
}

void page_draw_markdown(const struct page *page, struct text *out)
{
    add_line("## ", page->title, out);
    array_each(table, &page->tables) {
        json_object *rows =
            json_object_object_get(page->document, (*table)->key);

        if (json_object_array_length(rows)) {
            add_line("\n### ", (*table)->title, out);
            draw_table(*table, rows, out);
        } else if ((*table)->if_empty) {
            add_line("\n", (*table)->if_empty, out);
        }
    }
    array_each(note, &page->notes.list) {
        add_line("\n", *note, out);
    }
    text_add(out, "\n");
}
