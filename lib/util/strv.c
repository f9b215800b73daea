#include "lib/util/strv.h"

#include <string.h>

void strv_done(strv *strings)
{
    array_each(string, strings) {
        free(*string);
    }
    free(strings->items);
    *strings = (strv){0};
}

void strv_push(strv *strings, const char *string)
{
    *array_push(strings) = string_copy(string);
}

bool strv_contains(const strv *strings, const char *string)
{
    array_each(candidate, strings) {
        if (string_equal(*candidate, string)) {
            return true;
        }
    }
    return false;
}

bool strv_add(strv *strings, const char *string)
{
    if (strv_contains(strings, string)) {
        return false;
    }
    strv_push(strings, string);
    return true;
}

static int compare_items(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strv_sort(strv *strings)
{
    size_t kept = 0;

    array_sort(strings, compare_items);
    array_each(string, strings) {
        if (kept && string_equal(*string, strings->items[kept - 1])) {
            free(*string);
        } else {
            strings->items[kept++] = *string;
        }
    }
    strings->count = kept;
}

void strv_merge(strv *strings, const strv *others)
{
    array_each(string, others) {
        strv_push(strings, *string);
    }
    strv_sort(strings);
}

void strv_join(const strv *strings, size_t limit, struct strbuf *out)
{
    for (size_t i = 0; i < strings->count; i++) {
        bool last = i + 1 == strings->count;

        if (i == limit && !last) {
            strbuf_add(out, " and %zu more", strings->count - i);
            return;
        }
        if (i > 0) {
            strbuf_add(out, "%s", last ? " and " : ", ");
        }
        strbuf_add(out, "%s", strings->items[i]);
    }
}

void strv_notify(notify_fn *notify, const char *before, const strv *strings,
                 size_t limit, const char *after)
{
    AUTO_STRBUF list = {0};

    strv_join(strings, limit, &list);
    if (strings->count) {
        notify("%s%s%s", before, list.data, after);
    }
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

void strset_done(struct strset *set)
{
    lookup_done(&set->lookup, free);
    strv_done(&set->list);
}

bool strset_has(const struct strset *set, const char *string)
{
    return lookup_find(&set->lookup, string, compare_strings);
}

bool strset_add(struct strset *set, const char *string)
{
    if (strset_has(set, string)) {
        return false;
    }
    lookup_add(&set->lookup, string, strlen(string) + 1, compare_strings);
    strv_push(&set->list, string);
    return true;
}

strv strset_take(struct strset *set)
{
    lookup_done(&set->lookup, free);
    return TAKE(set->list, (strv){0});
}
