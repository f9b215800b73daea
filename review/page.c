#include "review/page.h"

enum {
    PAGE_VERSION = 1
};

void page_start(struct page *page, const char *kind, const char *format, ...)
{
    AUTO_STRBUF title = {0};

    STRBUF_ADD_VARARGS(&title, format);
    *page = (struct page){.document = json_new_object(),
                          .title = strbuf_take(&title)};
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
    AUTO_STRBUF note = {0};

    STRBUF_ADD_VARARGS(&note, format);
    strset_add(&page->notes, note.data);
}

void page_done(struct page *page)
{
    json_object_put(page->document);
    free(page->title);
    free(page->tables.items);
    strset_done(&page->notes);
}
