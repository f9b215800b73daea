#pragma once

enum {
    SHIELD_ARGUMENT = 4,
    SHIELD_MARK = 0x736e7567,
    SHIELD_ERRNO = 4000,
};
