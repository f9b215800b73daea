/* Which rules this kernel's Landlock can enforce. */
#pragma once

enum landlock_abi {
    LANDLOCK_FILES = 1,
    LANDLOCK_RENAMES = 2,
    LANDLOCK_TRUNCATION = 3,
    LANDLOCK_TCP = 4,
    LANDLOCK_SCOPES = 6,
    LANDLOCK_UNIX_PATHS = 9,
    LANDLOCK_UDP = 10,
};

/* Zero where there is no Landlock. */
int landlock_abi(void);
