#!/usr/bin/env bats
# snug show.

load ../lib/helpers
load ../lib/review

@test "show groups a trace by ability, and draws what each workload added" {
    run -0 snug show --format json stray.trace.json
    [[ $(field '.abilities[] | select(.ability == "use sockets") | .calls | join("; ")') == "socket(AF_INET, SOCK_STREAM, 0); socket(AF_UNIX, SOCK_STREAM, 0)" ]]
    [[ $(field '[.workloads[1:][] | .label, .added] | join(" ")') == "again 0 online 1" ]]
    lacks "$output" "write files"
    run -0 snug show stray.trace.json
    grep -E '^  run_stray +ptrace +[0-9]+ +[0-9]+ #{24}$' <<<"$output"
    grep -E '^  again +ptrace +[0-9]+ +0$' <<<"$output"
    run -0 snug show --format markdown stray.trace.json
    contains "$output" "| use sockets | socket(AF_INET, SOCK_STREAM, 0), socket(AF_UNIX, SOCK_STREAM, 0) |"
}

@test "show keeps a profile's container-only calls apart" {
    run -0 snug show --format json stray.json
    [[ $(field .kind) == profile ]]
    lacks "$(field '.abilities[].calls[]')" execve
    contains "$(field '.containerAbilities[].calls[]')" execve
}

@test "show says why a call is there" {
    run -0 snug show --format json stray.trace.json 'socket(AF_INET)'
    [[ $(field '.sightings[] | "\(.workloads) \(.program)"') == "[\"online\"] $(realpath "$PROGRAMS/run_stray")" ]]
    run -0 snug show --format json stray.json restart_syscall
    [[ $(field '.rules[0].origin') == margin ]]
    run -0 snug show stray.trace.json mount
    contains "$output" "No workload made this call."
}

@test "show sets harmless calls apart, after the capabilities" {
    run -0 snug show --format json stray.json
    contains "$(field '.capabilities[].calls[]')" "socket(AF_INET, SOCK_STREAM, 0)"
    lacks "$(field '.capabilities[].calls[]')" exit_group
    same "$(field '[.capabilities[].calls[], .harmless[].calls[]] | sort')" "$(field '[.abilities[].calls[]] | sort')"
    same "$(field '[.ownRefusals[].call, .marginRefusals[].calls[]] | sort')" "$(field '[.refusals[].call] | sort')"
    run -0 snug show stray.json
    [[ $output == *"What the tool can do"*"socket(AF_INET"*"Harmless calls"*exit_group*"What the margin refuses"*sendfile* ]]
}
