/* A use of a file, port or Unix socket, or a rule that allows it. Each is one
 * word, such as "read:$PWD/src", "connect:443" or "bind:53/udp". In a path, a
 * backslash or a byte that is not printable UTF-8 is written \xNN. */
#pragma once

#include "core/base/json_in.h"

enum access_kind {
    ACCESS_READ,
    ACCESS_LIST, /* the names in a directory, but not the files */
    ACCESS_WRITE,
    ACCESS_EXEC,
    ACCESS_UNIX,
    ACCESS_CONNECT,
    ACCESS_BIND,
    /* Only in a trace. A rule allows these by writing to the directory. */
    ACCESS_CREATE,
    ACCESS_REMOVE,
    ACCESS_VANISHED, /* it was gone when the workload ended */
    ACCESS_KIND_COUNT,
};

enum {
    ACCESS_USE_LIMIT = 200000,
    ACCESS_RULE_LIMIT = 4096,
};

/* In the order in which a path is tried against them. */
enum variable {
    VARIABLE_PWD,
    VARIABLE_HOME,
    VARIABLE_TMPDIR,
    VARIABLE_COUNT,
};

extern const char *const access_kind_names[ACCESS_KIND_COUNT];
extern const char *const variable_names[VARIABLE_COUNT]; /* "$PWD" */

/* Encoded and resolved. Any may be NULL. */
struct places {
    char *paths[VARIABLE_COUNT];
};

#define AUTO_PLACES CLEANUP(places_done) struct places

/* A profile's. Unless they are enforced, every use is allowed. */
struct access_rules {
    bool enforced;
    word_list rules;
    word_list denied; /* what a later run of gen must not grant */
};

/* Those of this process; the home directory may be given instead. */
void places_find(struct places *ret_places, const char *home);
void places_done(struct places *places);

/* Gives ACCESS_KIND_COUNT for a word that is something else. */
enum access_kind access_kind(const char *word);
const char *access_target(const char *word);
bool access_is_port(const char *word);
bool access_is_udp(const char *word);
bool access_is_engine_socket(const char *word);

/* These return new strings. */
char *access_make(enum access_kind kind, const char *target);
char *access_encode(const char *raw);
char *access_decode(const char *encoded);
/* Returns NULL if the variable has no value. */
char *access_expand(const char *word, const struct places *places);
char *access_abbreviate(const char *word, const struct places *places);
/* The rule that a use needs at the least. */
char *access_need(const char *use);

/* Whether a path is that directory, or lies below it. */
bool access_path_within(const char *path, const char *directory);
bool access_covers(const char *rule, const char *need);

/* Fails if $PWD or $TMPDIR would here grant all of the home directory. */
int access_check_places(const word_list *rules, const struct places *places,
                        struct error *error);

/* Checks a rule that a user gave, and gives its usual form. A relative path
 * goes under $PWD. */
int access_parse(const char *given, char **ret_rule, struct error *error);
int access_read_list(const struct node *node, bool uses, word_list *words,
                     struct error *error);
