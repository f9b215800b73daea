#!/usr/bin/env bats
# snug run --on-violation and --events, for calls.
# shellcheck disable=SC2154 # run sets $stderr

load ../lib/helpers
load ../lib/events

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ulimit -c 0
    all_but KILL_PROCESS mkdirat ptrace seccomp
}

DENY=(snug run -p p.json --on-violation errno)

state_of() {
    awk '/^State:/ { print $2 }' "/proc/$1/status" 2>/dev/null
}

is_in_state() {
    [[ $(state_of "$1") == "$2" ]]
}

has_ended() {
    [[ $(state_of "$1") == @(|Z) ]]
}

start_repeating() {
    "${DENY[@]}" --events e.jsonl -- events_work repeat >out 2>err 3>&- &
    SUPERVISOR=$!
    wait_until test -s out
    TOOL=$(events .pid)
}

@test "a denied call gets EPERM, is explained once, and leaves the status alone" {
    run -3 --separate-stderr "${DENY[@]}" --report r.json -- events_work try try try
    same "$output" $'EPERM\nEPERM\nEPERM'
    [[ ! -e made ]]
    same "$(grep -c 'denied mkdirat(AT_FDCWD, "made", 0755) in events_work' <<<"$stderr")" 1
    contains "$stderr" "at try (events_work.c:"
    same "$(jq -c '[.version, .result, .status, (.violations[] | .call.rule, .action, .count)]' r.json)" \
        '[2,"exited",3,"mkdirat","EPERM",3]'
}

@test "an event has the time, process, call and stack, and runs add to the file" {
    local before
    before=$(date -u +%FT%T)
    run -3 "${DENY[@]}" --events e.jsonl -- events_work try try
    run -3 "${DENY[@]}" --events e.jsonl -- events_work try
    same "$(wc -l <e.jsonl)" 2
    same "$(events '.call.name, .process, (.stack | any(.function == "try")), .time >= "'"$before"'"')" \
        "mkdirat events_work true true mkdirat events_work true true"
}

@test "a profile's own errno or log is reported with --events, and only then" {
    all_but ERRNO mkdirat ptrace seccomp
    jq '.defaultErrnoRet = 13' p.json >own.json
    run -3 --separate-stderr snug run -p own.json --report r.json -- events_work try
    same "$output$stderr$(jq -c '[.version, .violations]' r.json)" 'EACCES[1,[]]'
    run -3 --separate-stderr snug run -p own.json --events e.jsonl -- events_work try
    same "$output" EACCES
    [[ ! -e made ]]

    all_but LOG mkdirat
    run -3 --separate-stderr snug run -p p.json --events e.jsonl -- events_work try
    same "$output" ok
    contains "$stderr" "logged mkdirat("
    same "$(events '.call.name, .action')" "mkdirat EACCES mkdirat allow and log"
}

@test "--on-violation outranks the profile's action, and a kill is an event too" {
    all_but LOG mkdirat ptrace seccomp
    run -3 --separate-stderr "${DENY[@]}" -- events_work try
    same "$output" EPERM
    run -159 snug run -p p.json --on-violation kill --events e.jsonl --report r.json -- events_work try
    same "$(events '.call.name, .action') $(jq -c '[.version, .result]' r.json)" 'mkdirat kill [1,"violation"]'
    [[ ! -e made ]]
}

@test "a rule that kills, and a call through another ABI, are denied too" {
    need_x86_64
    jq '.defaultAction = "SCMP_ACT_ALLOW"
        | .syscalls = [{names: ["mkdirat", "ptrace", "seccomp"], action: "SCMP_ACT_KILL"}]' p.json >q.json
    run -3 --separate-stderr snug run -p q.json --on-violation errno --events e.jsonl -- events_work try
    same "$output" EPERM
    run --separate-stderr "${DENY[@]}" --events e.jsonl -- run_call i386 20
    same "$output $(events .call.text)" 'EPERM mkdirat(AT_FDCWD, "made", 0755) i386 getpid()'
}

@test "what the margin refuses is no event, whatever the default" {
    snug trace --backend ptrace -o t.json -- nice
    local made enforced
    for made in kill errno; do
        snug gen --on-violation "$made" --allow execve -o p.json t.json
        for enforced in kill errno; do
            run -0 snug run -p p.json --on-violation "$enforced" --events e.jsonl -- nice -n 1 true
            same "$output" "nice: cannot set niceness: Operation not permitted"
        done
    done
    [[ ! -s e.jsonl ]]
}

@test "a denied call does not execute while the supervisor is stopped" {
    start_repeating
    kill -STOP "$SUPERVISOR"
    wait_until is_in_state "$SUPERVISOR" T
    wait_until is_in_state "$TOOL" t
    [[ ! -e made ]]
    local lines
    lines=$(wc -l <out)
    kill -CONT "$SUPERVISOR"
    wait_until awk -v lines="$lines" 'END { exit NR < lines + 10 }' out
    [[ ! -e made ]]
}

@test "a denied call does not execute when the supervisor is killed, and its event stays" {
    local round
    for round in {1..20}; do
        rm -f out e.jsonl
        start_repeating
        if ((round % 2)); then
            kill -STOP "$SUPERVISOR"
            wait_until is_in_state "$SUPERVISOR" T
            wait_until is_in_state "$TOOL" t
        fi
        kill -KILL "$SUPERVISOR"
        wait "$SUPERVISOR" || true
        wait_until has_ended "$TOOL"
        [[ ! -e made ]]
        same "$(events .call.name)" mkdirat
    done
}

@test "a tracer of the tool's own cannot let a denied call through" {
    # The control: it does get past a bare stop.
    run -3 events_work stop tracer
    rmdir made

    run -3 --separate-stderr "${DENY[@]}" -- events_work tracer
    same "$output" ENOSYS
    all_but KILL_PROCESS mkdirat seccomp
    run -3 --separate-stderr "${DENY[@]}" --report r.json -- events_work tracer
    same "$output $(jq -r .unreported r.json)" "EPERM the profile allows ptrace"
    contains "$stderr" "events are off for denied calls, since the profile allows ptrace"
    [[ ! -e made ]]
}

@test "a listener of the tool's own cannot let a denied call through" {
    run -3 events_work stop listener try
    rmdir made

    run -3 --separate-stderr "${DENY[@]}" -- events_work listener try
    same "$output" $'no listener\nEPERM'
    all_but KILL_PROCESS mkdirat ptrace
    run -3 --separate-stderr "${DENY[@]}" --events e.jsonl -- events_work listener try
    same "$output" EPERM
    contains "$stderr" "events are off for denied calls, since the profile allows a seccomp listener"
    [[ ! -e made ]]
}

@test "a listener around snug cannot let a denied call through" {
    run -3 --separate-stderr events_work under "${DENY[@]}" -- events_work try
    same "$output" EPERM
    contains "$stderr" "a filter around snug may have a listener"
    [[ ! -e made ]]
}

@test "a filter of the tool's own, without a listener, changes no verdict" {
    run -3 --separate-stderr "${DENY[@]}" --allow 'seccomp(SECCOMP_SET_MODE_FILTER, 0)' \
        --events e.jsonl -- events_work stop try
    same "$output $(events .call.name)" "EPERM mkdirat"
    [[ ! -e made ]]
}

@test "a supervisor that cannot deny a call kills the command" {
    need_x86_64
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["ptrace"], "action": "SCMP_ACT_ERRNO",
        "args": [{"index": 0, "op": "SCMP_CMP_EQ", "value": 6}]}]}' >no-pokeuser.json
    run -125 snug run --no-supervise -p no-pokeuser.json -- "${DENY[@]}" -- events_work try
    contains "$output" "cannot deny a call, so the command was killed"
    [[ ! -e made ]]
}

@test "a flood is counted, fills no file, and hides no other call" {
    all_but KILL_PROCESS mkdirat ptrace seccomp ioctl
    run -3 "${DENY[@]}" --events e.jsonl --report r.json -- events_work flood try
    same "$(wc -l <e.jsonl) $(events 'select(.full) | .call.name // "unknown"')" "65 ioctl unknown"
    same "$(tail -n 1 e.jsonl | jq -r .call.name) $(jq '[.violations[].count] | add' r.json)" "mkdirat 8001"
    run -0 snug gen -o new.json p.json e.jsonl
    contains "$output" "later denials of this kind got no event"
}

@test "events go to a pipe or to standard error" {
    "${DENY[@]}" --events >(cat >piped) -- events_work try || true
    wait_until grep -q mkdirat piped
    "${DENY[@]}" --events /dev/stderr -- sh -c 'echo before >&2; printf "job {1} " >&2; events_work try; echo {} >&2; echo after >&2' 2>log
    same "$(sed -n '1p;$p' log)" $'before\nafter'
    run -0 snug gen -o new.json p.json log
    contains "$output" "log:1: this is no event"
    contains "$(allowed_names new.json)" " mkdirat "
}

@test "the tool does not inherit the descriptor of the events" {
    run "${DENY[@]}" --events /dev/fd/7 -- sh -c 'events_work try; echo forged >&7' 7>e.jsonl
    same "$(events .call.name)" mkdirat
}

@test "a run ends a line that an earlier one left unfinished" {
    printf '{"format":"snug-event","ver' >e.jsonl
    run -3 "${DENY[@]}" --events e.jsonl -- events_work try
    same "$(tail -n 1 e.jsonl | jq -r .call.name)" mkdirat
}

@test "a full pipe holds up neither the tool nor the other output" {
    mkfifo pipe
    exec 7<>pipe
    local status=0
    "${DENY[@]}" --events e.jsonl -- events_work fill try try >out 2>pipe || status=$?
    same "$status $(xargs <out) $(events .call.name)" "3 EPERM EPERM mkdirat"
    run -3 "${DENY[@]}" --events pipe -- events_work try
    contains "$output" "some events are missing from pipe: nothing reads it"
}

@test "events that cannot be written are said to be missing" {
    run -3 "${DENY[@]}" --events /dev/full -- events_work try
    contains "$output" "some events are missing from /dev/full: No space left"
}

@test "a bad --events stops the command from starting, and spoils no file" {
    cp p.json saved
    run -125 snug run -p p.json --events p.json -- touch ran
    contains "$output" "p.json holds something other than events"
    cmp p.json saved
    run -125 snug run -p p.json --events absent/e.jsonl -- touch ran
    run -125 snug run -p p.json --events e.jsonl --no-supervise -- touch ran
    run -125 snug run -p p.json --on-violation log -- touch ran
    [[ ! -e ran ]]
}

@test "without a supervisor the kernel gives the errno" {
    run -3 "${DENY[@]}" --no-supervise -- events_work try
    same "$output" EPERM
}

@test "check writes each event while the command still runs" {
    snug check -p p.json --events e.jsonl -- sh -c 'events_work try try; exec sleep 100' >out 2>err 3>&- &
    SUPERVISOR=$!
    wait_until grep -q EEXIST out
    same "$(events '.call.name, .action, (.stack | any(.function == "try"))')" "mkdirat allow true"
}
