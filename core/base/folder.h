/* Reaching the directory of a file that is to be written later. */
#pragma once

#include <stdbool.h>

/* The path of another name in the same directory, as a new string. */
char *folder_join(const char *path, const char *name);
/* Follows the last name while it is a link, even to a file that does not exist
 * yet. Returns a new string. */
char *folder_follow_last(const char *path);
/* These open the path's directory, the second through no link. They return -1
 * and set errno on failure. */
int folder_follow(const char *path);
int folder_open(const char *path);
/* Whether each link on the way to the path's directory is root's or this
 * user's. For root, no other user may be able to change the way. */
bool folder_way_is_trusted(const char *path);
bool folder_same(int a, int b);
/* Returns a new path to the same file that suits folder_open. If there is none,
 * it gives the directory's descriptor too, and otherwise -1. */
char *folder_locate(const char *given, int *ret_folder);
