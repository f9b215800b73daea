#!/bin/bash
# Runs a script that reads and writes files, with threads. It gets no socket or child.
# shellcheck source=examples/library.sh
source "$(dirname "$0")/../library.sh"

mkdir texts
seq -f 'word%g and more' 50000 >texts/large
echo 'and less' >texts/small
printf '\377' >undecodable

expect 0 '"and": 50001' python3 "$HERE/words.py" texts out/counts.json
expect 0 '"less": 1' python3 "$HERE/words.py" texts/small out/counts.json
expect 1 FileNotFoundError python3 "$HERE/words.py" absent out/counts.json
expect 1 UnicodeDecodeError python3 "$HERE/words.py" undecodable out/counts.json
expect 2 usage: python3 "$HERE/words.py"
expect 0 '' python3 -c 'import shutil; shutil.copytree("texts", "copy"); shutil.rmtree("copy")'
expect 0 '' python3 -c 'for mode in "a", "r+", "w+": open("log", mode).write("line")'
expect 0 42 python3 - <<<'import time; time.sleep(0.01); print(6 * 7)'
