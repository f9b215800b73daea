#include "gen/data.h"

#include "core/base/embed.h"

EMBED(data_margin, "profiles/margin.rules");
EMBED(data_portable, "profiles/portable.rules");
EMBED(data_runtime, "profiles/runtime.rules");
EMBED(data_warnings, "profiles/warnings.rules");
EMBED(data_c_headers, "core/syscall/headers.h");
EMBED(data_c_opening, "gen/c_opening.in");
EMBED(data_c_closing, "gen/c_closing.in");
