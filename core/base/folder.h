/* Reaching the directory of a file that is to be written later. */
#pragma once

/* The path of another name in the same directory, as a new string. */
char *folder_join(const char *path, const char *name);
/* Opens the path's directory, and follows no link: a confined tool may have
 * made one, to lead snug where the tool cannot write. Returns -1 and sets errno
 * on failure. */
int folder_open(const char *path);
/* Returns a new path to the same file that suits folder_open. If there is none,
 * it gives the directory's descriptor too, and otherwise -1. */
char *folder_locate(const char *given, int *ret_folder);
