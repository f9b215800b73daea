#!/usr/bin/env bats
# What show, diff and audit have in common: usage errors, colour and escaping.
# shellcheck disable=SC2016,SC2154 # jq expands its own; run sets $stderr

load ../lib/helpers
load ../lib/review

@test "wrong usage and wrong files give status 2 and no output" {
    echo '{' >broken.json
    local words
    for words in show 'show broken.json' 'show stray.json sockte' 'diff stray.json' \
        'diff stray.json stray.trace.json' 'diff --sites stray.json local.json stray.json' \
        'audit absent.json' 'audit --fail-on never stray.json' 'audit --format xml stray.json'; do
        # shellcheck disable=SC2086 # several words
        run -2 --separate-stderr snug $words
        [[ -z $output && $stderr == snug:* ]]
    done
}

# Usage: on_terminal COMMAND...
on_terminal() {
    python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@" </dev/null
}

@test "colour is only for text on a terminal, and NO_COLOR turns it off" {
    export TERM=xterm NO_COLOR=
    contains "$(on_terminal snug diff local.json stray.json)" $'\e[31mwidened\e[0m'
    local plain
    for plain in "$(snug diff local.json stray.json)" \
        "$(NO_COLOR=1 on_terminal snug diff local.json stray.json)" \
        "$(on_terminal snug diff --format markdown local.json stray.json)" \
        "$(on_terminal snug diff --format json local.json stray.json)"; do
        contains "$plain" widened
        lacks "$plain" $'\e'
    done
}

@test "hostile names stay text in every format" {
    local name=$'\e[2J\xc2\x9b\r\n# a|b <img> [x](y) `z` @all' format
    jq --arg name "$name" '.workloads[].label = $name
        | (.. | objects | select(has("offset"))) += {function: $name, file: $name, line: 1}' \
        stray.trace.json >"$name.json"
    for format in text json markdown; do
        {
            snug show --format "$format" "$name.json"
            snug show --format "$format" "$name.json" socket
            snug diff --format "$format" --sites "$name.json" local.json stray.json || (($? == 1))
        } >"out.$format"
        run -1 grep -P '[\x00-\x09\x0b-\x1f\x7f]|\xc2\x9b' "out.$format"
    done
    [[ $(jq -rs '.[0].workloads[0].label' out.json) == "$name" ]]
    contains "$(<out.text)" 'a|b <img>'
    contains "$(<out.markdown)" '\# a\|b \<img\> \[x\](y) \`z\` @&#8203;all'
    run -1 grep -E '^# |a\|b|<img>|@all' out.markdown
}
