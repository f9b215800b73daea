#!/bin/bash
# Filters files and standard input, with modules, dates and bad input.
# shellcheck source=examples/library.sh
source "$(dirname "$0")/../library.sh"

echo '{"name": "snug", "sizes": [1, 2, 3]}' >small.json
echo '{"name": ' >broken.json
echo 'def twice: . * 2;' >helpers.jq
seq 30000 >numbers

expect 0 snug jq -r .name small.json
expect 0 450015000 jq -s add <numbers
expect 0 '[2,4,6]' jq -c -L . 'include "helpers"; .sizes | map(twice)' small.json
expect 0 '"SNUG"' jq '.name | select(test("^s")) | ascii_upcase' small.json
expect 0 1970 jq -n '86400 | localtime | strftime("%Y")'
expect 0 sizes jq -n --slurpfile file small.json "\$file[0] | keys"
expect 1 null jq -e .absent small.json
expect 2 'No such file' jq . absent.json
expect 3 'compile error' jq '.[' small.json
expect 0 'Unfinished' jq -n 'try input catch .' broken.json
