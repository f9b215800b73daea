#!/usr/bin/env bats
# Progress, summaries and complaints on standard error.

load ../lib/helpers

@test "long work shows progress on a terminal, and clears it" {
    profile_of tool true
    local slow='snug gen -o p.json <(sleep 1; cat tool.json) tool.json'
    run -0 run_terminal bash -c "$slow"
    contains "$output" $'snug: reading file 2\r\e[K'
    run -0 bash -c "$slow"
    lacks "$output" "reading file"
}

@test "a trace says when its command failed" {
    run -3 snug trace --backend ptrace -- sh -c 'exit 3'
    contains "$output" "the command exited with status 3"
    run -0 snug trace --backend ptrace -- true
    lacks "$output" "the command"
}

@test "data given as a profile is called so" {
    echo '{"a": 1}' >data.json
    run -125 snug run -p data.json -- true
    contains "$output" "this is not a profile"
}

@test "the summary of an AppArmor profile counts its rules, and no syscalls" {
    snug trace --backend ptrace --access -o t.json -- true
    run -0 snug gen --format apparmor -o tool.aa t.json
    [[ ${lines[-1]} == "snug: tool.aa holds "[1-9]*" file and network rules" ]]
}
