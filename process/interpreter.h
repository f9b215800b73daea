#pragma once

/* The program that the kernel loads in order to run this one: the one on a
 * script's #! line, or an ELF file's dynamic loader. Returns a new string, or
 * NULL if there is none. */
char *interpreter_find(const char *path);
