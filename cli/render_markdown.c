#include "cli/render.h"

#include <ctype.h>
#include <string.h>

/* Nothing may become markup, a link, a mention or the end of a cell. */
static void add_escaped(const char *printable, struct strbuf *out)
{
    for (const char *at = printable; *at; at++) {
        bool inside_word = *at == '_' && at > printable &&
                           isalnum((unsigned char)at[-1]) &&
                           isalnum((unsigned char)at[1]);

        if (strchr("\\`*_[]<>|&#~!$", *at) && !inside_word) {
            strbuf_add(out, "\\");
        }
        strbuf_add(out, "%c", *at);
        if (*at == '@' || string_starts(at, "://") ||
            (*at == 'w' && at[1] == '.' && at > printable && at[-1] == 'w')) {
            strbuf_add(out, "&#8203;");
        }
    }
}

static void add_line(const char *start, const char *raw, struct strbuf *out)
{
    AUTO_STRBUF printable = {0};

    strbuf_add_printable(&printable, raw);
    strbuf_add(out, "%s", start);
    add_escaped(strbuf_string(&printable), out);
    strbuf_add(out, "\n");
}

static void draw_table(const struct table *table, json_object *rows,
                       struct strbuf *out)
{
    uint64_t largest = page_find_largest(rows, table);
    AUTO_STRBUF rule = {0};

    strbuf_add(out, "\n");
    for (const struct column *column = table->columns; column->key; column++) {
        strbuf_add(out, "| %s ", column->heading);
        strbuf_add(&rule, "|---");
    }
    strbuf_add(out, "|\n%s|\n", strbuf_string(&rule));
    for (size_t row = 0; row < json_object_array_length(rows); row++) {
        for (const struct column *column = table->columns; column->key;
             column++) {
            AUTO_STRV lines = {0};

            page_read_cell(rows, row, column, largest, &lines);
            strbuf_add(out, "| ");
            array_each(line, &lines) {
                strbuf_add(out, "%s", line > lines.items ? "<br>" : "");
                add_escaped(*line, out);
            }
            strbuf_add(out, " ");
        }
        strbuf_add(out, "|\n");
    }
}

void page_draw_markdown(const struct page *page, struct strbuf *out)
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
    strbuf_add(out, "\n");
}
