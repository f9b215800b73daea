#!/bin/bash
# Searches trees, files and standard input. It starts no other program.
# shellcheck source=examples/library.sh
source "$(dirname "$0")/../library.sh"

mkdir -p tree/.git tree/deep
echo ignored >tree/.gitignore
echo needle | tee tree/ignored tree/deep/code.c tree/locked >/dev/null
printf 'needle\0' >tree/binary
seq 200000 >large
ln -s deep tree/link

expect 0 deep/code.c:needle rg needle tree
expect 0 link/code.c rg --follow --threads 4 --type c needle tree
expect 0 .gitignore rg --files --hidden --sort modified tree
expect 0 '"type":"summary"' rg --json --context 1 needle tree
expect 0 '1 matches' rg --stats --mmap '^199999$' large
expect 0 20000 rg --count --pcre2 '(?<=^|\d)7$' <large
expect 0 code.c rg --one-file-system --glob '*.c' needle tree
expect 1 '' rg haystack tree
expect 2 'No such file' rg needle absent
expect 2 'regex parse error' rg '(' tree
