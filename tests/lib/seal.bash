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

# Usage: patterns_in TRACE
# A watcher sees what ptrace makes of the run: the late filter being loaded, a
# refused io_uring_setup as call -1, and a clone without CLONE_UNTRACED.
patterns_in() {
    jq -r '.calls[] | [.abi, .name // .number, .args[]?.text, .purpose // empty] | join(" ")' "$1" |
        sed '/ seccomp SECCOMP_SET_MODE_FILTER SECCOMP_FILTER_FLAG_TSYNC$/d
             s/ io_uring_setup$/ 4294967295/; s/ clone CLONE_UNTRACED$/ clone 0/' | sort -u
}

# Usage: same_patterns TRACE WATCHER'S-TRACE   Both are of one run.
same_patterns() {
    diff <(patterns_in "$1") <(patterns_in "$2") && (($(patterns_in "$1" | wc -l) > 10))
}
