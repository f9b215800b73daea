/* C++ and Rust symbols, as their source spells them. */
#pragma once

/* Returns a new string, with no parameters or hash, or NULL if the symbol is
 * null or of neither language. Only the confined helper may call this. */
char *demangle(const char *symbol);
