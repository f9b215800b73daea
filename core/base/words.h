/* Lists and sets of strings. Each owns copies of its strings. */
#pragma once

#include "core/base/lookup.h"
#include "core/base/text.h"

typedef ARRAY(char *) word_list;

#define AUTO_WORDS CLEANUP(words_done) word_list

void words_done(word_list *words);
void words_push(word_list *words, const char *word);
void words_append(word_list *words, const word_list *more);
/* These two read the whole list. If it grows with the input, use a set. */
bool words_contain(const word_list *words, const char *word);
/* Returns whether the word was new. */
bool words_add(word_list *words, const char *word);

/* Also drops repeats. */
void words_sort(word_list *words);
/* In a sorted list, the first word that is not less than this one, or "". */
const char *words_seek(const word_list *sorted, const char *word);
/* Writes "a, b and c", or past the limit "a, b and 5 more". */
void words_join(const word_list *words, size_t limit, struct text *out);

struct word_set {
    word_list list; /* in the order in which they were added */
    struct lookup lookup;
};

#define AUTO_WORD_SET CLEANUP(word_set_done) struct word_set

void word_set_done(struct word_set *set);
bool word_set_has(const struct word_set *set, const char *word);
/* Returns whether the word was new. */
bool word_set_add(struct word_set *set, const char *word);
/* Empties the set, and hands over its list. */
word_list word_set_take(struct word_set *set);
