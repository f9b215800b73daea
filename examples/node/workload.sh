#!/bin/bash
# Runs a script that reads and writes files. It gets no socket or child.
# shellcheck source=examples/library.sh
source "$(dirname "$0")/../library.sh"

mkdir texts
seq -f 'word%g and more' 50000 >texts/large
echo 'and less' >texts/small

expect 0 '"and":50001' node "$HERE/words.js" texts out/counts.json
expect 0 '"less":1' node "$HERE/words.js" texts/small out/counts.json
expect 1 ENOENT node "$HERE/words.js" absent out/counts.json
expect 0 42 node - < <(echo 'setTimeout(() => console.log(6 * 7), 10)')
expect 1 SyntaxError node - <texts/small
