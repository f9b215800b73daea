#include "core/base/words.h"

#include <string.h>

void words_done(word_list *words)
{
    array_each(word, words) {
        free(*word);
    }
    free(words->items);
    *words = (word_list){0};
}

void words_push(word_list *words, const char *word)
{
    *array_push(words) = string_copy(word);
}

void words_append(word_list *words, const word_list *more)
{
    array_each(word, more) {
        words_push(words, *word);
    }
}

bool words_contain(const word_list *words, const char *word)
{
    array_each(candidate, words) {
        if (string_equal(*candidate, word)) {
            return true;
        }
    }
    return false;
}

bool words_add(word_list *words, const char *word)
{
    if (words_contain(words, word)) {
        return false;
    }
    words_push(words, word);
    return true;
}

static int compare_items(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void words_sort(word_list *words)
{
    size_t kept = 0;

    array_sort(words, compare_items);
    array_each(word, words) {
        if (kept && string_equal(*word, words->items[kept - 1])) {
            free(*word);
        } else {
            words->items[kept++] = *word;
        }
    }
    words->count = kept;
}

const char *words_seek(const word_list *sorted, const char *word)
{
    size_t low = 0;
    size_t high = sorted->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (strcmp(sorted->items[middle], word) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < sorted->count ? sorted->items[low] : "";
}

void words_join(const word_list *words, size_t limit, struct text *out)
{
    for (size_t i = 0; i < words->count; i++) {
        bool last = i + 1 == words->count;

        if (i == limit && !last) {
            text_add(out, " and %zu more", words->count - i);
            return;
        }
        if (i > 0) {
            text_add(out, "%s", last ? " and " : ", ");
        }
        text_add(out, "%s", words->items[i]);
    }
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

void word_set_done(struct word_set *set)
{
    lookup_done(&set->lookup, free);
    words_done(&set->list);
}

bool word_set_has(const struct word_set *set, const char *word)
{
    return lookup_find(&set->lookup, word, compare_strings);
}

bool word_set_add(struct word_set *set, const char *word)
{
    if (word_set_has(set, word)) {
        return false;
    }
    lookup_add(&set->lookup, word, strlen(word) + 1, compare_strings);
    words_push(&set->list, word);
    return true;
}

word_list word_set_take(struct word_set *set)
{
    lookup_done(&set->lookup, free);
    return TAKE(set->list, (word_list){0});
}
