#!/usr/bin/env bats
# Mending a profile from events, and keeping the options that made it.
# shellcheck disable=SC2030,SC2031,SC2154 # run sets $output and $stderr

load ../lib/helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    snug trace --backend ptrace -o t.json -- run_call getppid >/dev/null
    snug gen -o p.json t.json
}

# Usage: provoke CALL ARGUMENT...
provoke() {
    snug run -p p.json --on-violation errno --events e.jsonl -- run_call "$@"
}

added() {
    snug diff --format json "$1" "$2" | jq -r '[.. | objects | select(.change == "added") | .what] | unique | join("; ")'
}

@test "an event adds its one call, with its arguments, and no margin" {
    provoke socket AF_INET SOCK_DGRAM 0
    run -0 snug gen -o new.json p.json e.jsonl
    contains "$output" $'review each:\n  socket(AF_INET, SOCK_DGRAM, 0) in run_call, at main (run_call.c:'
    same "$(added p.json new.json)" "socket(AF_INET, SOCK_DGRAM, 0)"
    run -0 snug run -p new.json -- run_call socket AF_INET SOCK_DGRAM 0
    same "$output" ok
    run -159 snug run -p new.json -- run_call socket AF_INET SOCK_STREAM 0

    # Nor does it earn any later.
    snug gen -o later.json new.json t.json
    cmp new.json later.json
}

@test "show says that a rule came from an event, until a trace shows it too" {
    provoke mkdirat AT_FDCWD @made 493
    snug gen -o p.json p.json e.jsonl
    contains "$(snug show p.json)" "What came from events"
    same "$(snug show --format json p.json mkdirat | jq -r '.rules[].origin') $(jq '.["x-snug"].version' p.json)" "event 2"
    snug trace --backend ptrace -o more.json -- run_call mkdirat AT_FDCWD @made 493
    snug gen -o p.json p.json more.json
    lacks "$(snug show p.json)" "What came from events"
}

@test "an event lifts no denial, adds no ABI, and lets no signal out" {
    need_x86_64
    snug gen -o p.json --deny mkdirat p.json
    provoke mkdirat AT_FDCWD @made 493
    provoke i386 20
    provoke kill NOBODY 9
    run -0 snug gen -o new.json p.json e.jsonl
    contains "$output" "events ask for mkdirat, which your own rule refuses"
    contains "$output" "events of i386 calls are left out"
    same "$(added p.json new.json)" "kill(SIGKILL)"
    lacks "$(snug diff p.json new.json)" "any process"
    lacks "$output" "any process"
    contains "$output" "kill(SIGKILL) will reach only the tool's own processes"
}

@test "a signal that check sees leave the tree is an event, and gen says what lets it" {
    (($(access_abi) >= 6)) || skip "needs version 6 of Landlock"
    provoke kill NOBODY 18
    snug gen -o p.json p.json e.jsonl
    run -159 snug check -p p.json --events outside.jsonl -- run_call kill "$$" 18
    contains "$(jq -r .reason outside.jsonl)" "inside the tree"
    run -0 snug gen p.json outside.jsonl
    contains "$output" "to let it reach others, give it to --allow"
    snug gen -o p.json --allow 'kill(SIGCONT)' p.json outside.jsonl
    same "$(snug run -p p.json -- run_call kill "$$" 18)" ok
}

@test "a resource that is mended in place keeps its name" {
    provoke mkdirat AT_FDCWD @made 493
    snug gen --format kubernetes p.json | sed 's/name: "p"/name: "web.v2"/' >k.yaml
    snug gen --format kubernetes -o k.yaml k.yaml e.jsonl
    contains "$(<k.yaml)" 'name: "web.v2"'
    contains "$(<k.yaml)" mkdirat
    run -2 snug show e.jsonl
    contains "$output" "mend a profile from it with snug gen"
}

@test "one check with --events mends a program that starts threads" {
    local threads=(python3 -c 'import threading; t = threading.Thread(target=print, args=["ran"]); t.start(); t.join()')
    snug trace --backend ptrace -o t.json -- python3 -c 'import threading'
    snug gen --fit exact -o p.json t.json
    run -159 snug check -p p.json --events e.jsonl -- "${threads[@]}"
    snug gen -o p.json p.json e.jsonl
    contains "$(snug show p.json clone)" CLONE_THREAD
    lacks "$(allowed_names p.json)" " clone3 "
}

@test "events read alike as people save them" {
    provoke mkdirat AT_FDCWD @made 493
    provoke socket AF_INET SOCK_DGRAM 0
    snug gen -o clean.json p.json e.jsonl
    sed 's/$/\r/' e.jsonl >crlf
    iconv -t UTF-16 e.jsonl >utf16
    sed 's/^/Jan 02 03:04:05 host snug[7]: /' e.jsonl >journal
    jq -cS . e.jsonl >sorted
    head -c -1 e.jsonl >unended
    cat e.jsonl <(echo) e.jsonl >twice
    local file
    for file in crlf utf16 journal sorted unended twice; do
        snug gen p.json "$file" | cmp - clean.json
    done
}

@test "a broken event is an error with its line, but an unfinished last one is not" {
    provoke mkdirat AT_FDCWD @made 493
    cat e.jsonl <(head -c 100 e.jsonl) >cut.jsonl
    run -0 snug gen -o new.json p.json cut.jsonl
    contains "$output" "cut.jsonl:2: the last line is unfinished"
    echo >>cut.jsonl
    run -2 snug gen -o bad.json p.json cut.jsonl
    contains "$output" "cut.jsonl:2: this line is not a whole event"
    jq -c '.version = 2' e.jsonl >newer.jsonl
    run -2 snug gen -o bad.json p.json newer.jsonl
    contains "$output" "newer.jsonl:1: version: format version 2 is newer"
    jq -c '.call.name = "ptrace"' e.jsonl >edited.jsonl
    run -2 snug gen -o bad.json p.json edited.jsonl
    contains "$output" 'edited.jsonl:1: call.name: "ptrace" is not number'
    run -2 snug gen -o e.jsonl p.json e.jsonl
    contains "$output" "-o would overwrite the log e.jsonl"
    [[ ! -e bad.json ]]
}

@test "no events, or those of another program, change nothing" {
    provoke getppid
    snug gen p.json e.jsonl | cmp - p.json
    run -2 snug gen e.jsonl
    provoke mkdirat AT_FDCWD @made 493
    snug gen --only other p.json e.jsonl | cmp - p.json
    snug gen --only run_call -o new.json p.json e.jsonl
    same "$(added p.json new.json)" mkdirat
    run -2 snug gen --only run_call p.json t.json
}

# Usage: mend_as_told   Runs the command that check prints.
mend_as_told() {
    cp p.json old.json
    run -159 snug check -p p.json -o new.trace.json -- run_call mkdirat AT_FDCWD @made 493
    eval "${output##*to allow them: }"
}

@test "the command that check prints keeps an exact profile exact" {
    snug gen --fit exact --runtime none -o p.json t.json
    same "$(jq '.["x-snug"].version' p.json)" 1
    mend_as_told
    same "$(added old.json p.json)" mkdirat

    # As an older gen wrote it.
    jq 'del(.["x-snug-options"])' old.json >p.json
    mend_as_told
    same "$(added old.json p.json)" mkdirat
}

@test "a profile keeps its options through gen, until others are given" {
    local options
    for options in '--fit broad,portable' '--runtime gvisor' '--runtime runc --assume-no-new-privileges'; do
        # shellcheck disable=SC2086 # They are several words.
        snug gen $options -o p.json t.json
        run -0 --separate-stderr snug gen p.json
        same "$output" "$(<p.json)"
        contains "$stderr" "keeping the profile's own options: $options"
        snug gen p.json t.json | cmp - p.json
    done
    snug gen --fit exact --runtime none -o p.json t.json
    contains "$(snug gen --format kubernetes p.json)" execve
    snug gen --fit safe --runtime any p.json t.json | cmp - <(snug gen t.json)
}

@test "profiles that were made with different options get the defaults" {
    snug gen --fit exact --runtime none -o exact.json t.json
    snug gen exact.json p.json t.json | cmp - p.json
}

@test "a broken profile with a pasted record is an error, and no log" {
    {
        echo '// audit: type=1326 audit(1.2:3): auid=0 uid=0 gid=0 ses=1 pid=7 comm="dd" exe="/dd" sig=0' \
            'arch=c000003e syscall=41 compat=0 ip=0x7f00 code=0x7ffc0000'
        snug gen --deny getppid p.json
    } >noted.json
    run -2 snug gen -o new.json noted.json t.json
    contains "$output" "noted.json:1:"
    contains "$output" comment
}

@test "gen names a rule from an event that a fresh profile loses" {
    provoke mkdirat AT_FDCWD @made 493
    snug gen -o p.json p.json e.jsonl
    run -0 snug gen -o p.json t.json
    contains "$output" "loses your own rules: allow mkdirat"
}

@test "run adds to events whose keys were sorted" {
    provoke socket AF_INET SOCK_DGRAM 0
    jq -cS . e.jsonl >sorted && mv sorted e.jsonl
    provoke mkdirat AT_FDCWD @made 493
    same "$(jq -r .call.name e.jsonl | xargs)" "socket mkdirat"
}
