/* Files that are built into the binary, as strings. */
#pragma once

extern const char data_margin[];
extern const char data_portable[];
extern const char data_runtime[];
extern const char data_warnings[];
extern const char data_c_headers[];
extern const char data_c_opening[];
extern const char data_c_closing[];
