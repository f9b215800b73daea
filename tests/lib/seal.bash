# shellcheck shell=bash
# Questions about traces of seal_work, and of sealed processes.

# Usage: marks_in TRACE
marks_in() {
    jq -r '[.calls[] | select(.name == "ioctl") | .args[0].value - 2113929216 | select(. >= 0)]
           | sort | join(" ")' "$1"
}

# Usage: storm_was_whole OUTPUT TRACE   With --seal-after 20, which the loader does not reach.
storm_was_whole() {
    # The first filter, and then one seal in each round but none before.
    same "$(head -n 1 <<<"$1")" 1
    same "$(sed '1d; $d' <<<"$1" | sort -u)" 2
    same "$(marks_in "$2")" "$(seq -s ' ' 0 $(($(tail -n 1 <<<"$1") - 1)))"
}
