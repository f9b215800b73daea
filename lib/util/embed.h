/* Builds a file into the binary, with a zero after it. */
#pragma once

#define EMBED(name, path)                                                \
    __asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name    \
            "\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[]
