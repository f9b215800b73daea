/* The ids that Docker, Podman, containerd and CRI-O give to containers. */
#pragma once

#include <string.h>

enum {
    ID_LENGTH = 64,
    ID_SHORT_LENGTH = 12, /* as `docker ps` shows it */
};

enum ownership {
    OWNERSHIP_UNKNOWN, /* the engine has yet to say */
    OWNERSHIP_FOREIGN,
    OWNERSHIP_OWN,
};

/* Points to the last id in the text, or returns NULL. */
static inline const char *id_find(const char *text)
{
    const char *found = NULL;

    while (*text) {
        size_t digits = strspn(text, "0123456789abcdef");

        found = digits == ID_LENGTH ? text : found;
        text += digits ?: 1;
    }
    return found;
}
