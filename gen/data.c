#include "gen/data.h"

#define EMBED(name, path)                                             \
    __asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name \
            "\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(data_margin, "profiles/margin.rules");
EMBED(data_portable, "profiles/portable.rules");
EMBED(data_runtime, "profiles/runtime.rules");
EMBED(data_warnings, "profiles/warnings.rules");
EMBED(data_c_headers, "core/syscall/headers.h");
EMBED(data_c_opening, "gen/c_opening.in");
EMBED(data_c_closing, "gen/c_closing.in");
