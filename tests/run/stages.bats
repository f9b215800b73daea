#!/usr/bin/env bats
# snug run and snug check, under a profile with stages.
# shellcheck disable=SC2154 # run sets $stderr.

load ../lib/helpers
load ../lib/stages

START_UP_ONLY="was allowed only at start-up"

# Usage: stopped STEP...   With stages alone.
stopped() {
    snug run -p whole.json -- stage_work "$@"
    run -159 snug run -p staged.json -- stage_work "$@"
    contains "$output" "$START_UP_ONLY"
}

@test "a call of start-up's is stopped while serving, and allowed without stages" {
    local kind
    staged listen wait wait:1 wait:2 wait:3
    for kind in 0 1 2 3; do
        run -0 snug run -p staged.json -- stage_work "wait:$kind" socket listen socket "wait:$kind"
        same "$output" ""
        stopped listen "wait:$kind" socket
        contains "$output" "blocked socket(AF_INET, SOCK_STREAM, 0) in stage_work"
    done
    run -159 snug run -p staged.json --report r.json -- stage_work listen wait mark:1
    contains "$output" "the profile allows ioctl only for"
    same "$(jq -r '"\(.version) \(.violations[0].stage)"' r.json)" "2 serving"
}

@test "the filter reaches every thread, child and program, and no other process" {
    staged thread end join fork end reap listen fork wait thread end join fork exec end reap end reap wait
    stopped thread pass socket end listen wait post join
    stopped thread listen wait post end pass socket
    stopped listen wait fork socket end reap
    stopped listen wait exec socket
    stopped fork listen end reap exec wait socket
    snug run -p staged.json -- stage_work listen fork wait end reap socket
}

@test "a server that a script starts loses execve, under either fit" {
    local fit script='stage_work sleep; exec stage_work listen wait "$@"'
    snug trace --backend ptrace -o t.json -- sh -c "$script"
    for fit in safe broad; do
        snug gen --fit "$fit" -o whole.json t.json
        snug gen --fit "$fit" --stages -o staged.json t.json
        lacks "$(serving_names staged.json)" " execve"
        snug run -p staged.json -- sh -c "$script"
        snug run -p whole.json -- sh -c "$script" sh exec
        run -159 snug run -p staged.json -- sh -c "$script" sh exec
        contains "$output" 'blocked execve("/proc/self/exe"'
        contains "$output" "$START_UP_ONLY"
    done
}

@test "the switch needs no grant, and the tool gains none from it" {
    GEN="--fit exact" staged listen wait
    lacks "$(allowed_names staged.json)" " seccomp "
    stopped listen wait socket
    run -159 snug run -p staged.json -- run_call seccomp 1 1 0
    contains "$output" "blocked seccomp("
}

@test "a process that has closed its memory switches too, as an ordinary user" {
    local drop=() work
    staged close listen fork wait end reap
    work=$(mktemp -d /tmp/snug-stages.XXXXXX)
    cp "$BUILD/snug" "$PROGRAMS/stage_work" staged.json "$work"
    chmod -R a+rX "$work"
    ((EUID != 0)) || drop=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    run "${drop[@]}" env -C "$work" ./snug run -p staged.json -- ./stage_work close listen fork wait socket end reap
    rm -r "$work"
    same "$status" 159
    contains "$output" "$START_UP_ONLY"
}

@test "threads that wait or fork as the process switches each get the filter once" {
    local round steps=() part=(thread pass wait filters end thread pass fork wait filters end reap end)
    steps=("${part[@]}" "${part[@]}" "${part[@]}" listen post post post post post post wait filters join)
    staged "${steps[@]}" fork wait filters end reap
    for ((round = 0; round < 60; round++)); do
        snug run -p staged.json -- stage_work "${steps[@]}"
    done >counts
    same "$(sort counts | uniq -c | xargs)" "420 3"
}

@test "a thread that is waiting all the while does not switch ahead of the listen" {
    local round processor
    processor=$(sed -n 's/^Cpus_allowed_list:\t\([0-9]*\).*/\1/p' /proc/self/status)
    staged thread wait end join nice:19 listen wait
    lacks "$(serving_names staged.json)" " listen "
    # On one processor, a listener of low priority is slow to leave its stop.
    for ((round = 0; round < 10; round++)); do
        taskset -c "$processor" snug run -p staged.json -- stage_work thread spin end nice:19 listen wait
    done
}

@test "if the filter cannot be loaded, the tree ends" {
    local kind
    staged thread own post pass:1 end pass own listen wait post:1 join filters
    run -125 --separate-stderr snug run -p staged.json -- \
        stage_work thread own post pass:1 end pass listen wait filters
    same "$output" ""
    contains "$stderr" "cannot give stage_work (pid"
    contains "$stderr" "a filter of its own is in the way"
    run -125 --separate-stderr snug run -p staged.json -- stage_work own:1 listen wait filters
    same "$output" ""
    contains "$stderr" "Operation not permitted"
    for kind in 2 3 4; do
        run -125 --separate-stderr snug run -p staged.json -- \
            stage_work "own:$kind" listen thread wait end join filters
        same "$output" ""
        contains "$stderr" "a filter of its own is in the way"
    done
}

@test "no child escapes the supervisor" {
    GEN="--allow clone" staged listen wait
    same "$(snug run -p whole.json -- stage_work untraced)" forked
    same "$(snug run -p staged.json -- stage_work untraced 2>/dev/null)" refused
}

@test "snug tells of a process that is never ready, as it ends or after a while" {
    staged fork end reap listen wait sleep
    run -0 snug run -p staged.json -- stage_work fork end reap listen
    [[ $output == "snug: stage_work (pid "*") never became ready, so it kept the start-up filter" ]]
    run -0 snug run -p staged.json -- stage_work listen sleep:10500 wait
    [[ $output == "snug: stage_work (pid "*") is not ready yet, and keeps the start-up filter until it is" ]]
}

@test "a busy process is stepped no more, and still switches" {
    staged repeat:1 fork end reap filters listen wait filters exec filters
    run -159 --separate-stderr snug run -p staged.json -- \
        stage_work filters repeat:100500 filters fork exec listen socket wait filters socket end reap
    same "$(xargs <<<"$output")" "2 3 4"
    contains "$stderr" "$START_UP_ONLY"
}

@test "--no-supervise refuses stages, unless --best-effort is given" {
    staged listen wait filters
    run -125 --separate-stderr snug run -p staged.json --no-supervise -- stage_work filters
    same "$output" ""
    contains "$stderr" "staged.json has stages, which need a supervisor"
    run -0 snug run -p staged.json --no-supervise --best-effort -- stage_work listen wait socket
    contains "$output" "warning: without a supervisor there is no serving stage"
}

@test "stages hold in a sandbox, and --allow reaches both" {
    staged listen wait
    cp "$PROGRAMS/stage_work" .
    run -159 snug run -p staged.json --ephemeral -- ./stage_work listen wait socket
    contains "$output" "$START_UP_ONLY"
    snug run -p staged.json --allow socket -- stage_work listen wait socket
}

@test "an errno rule gives its errno in both stages" {
    staged listen wait
    jq '.syscalls += [{names: ["ioctl"], action: "SCMP_ACT_ERRNO", errnoRet: 25,
        args: [{index: 1, op: "SCMP_CMP_EQ", value: 2113929217}]}]' staged.json >edited.json
    snug gen -o staged.json edited.json
    run -0 snug run -p staged.json -- stage_work mark:1 listen wait mark:1
    same "$output" $'mark 1: ENOTTY\nmark 1: ENOTTY'
}

@test "events know their stage, and mend that stage alone" {
    staged mark:1 listen wait
    run -0 --separate-stderr snug run -p staged.json --on-violation errno --events e.jsonl -- \
        stage_work mark:1 mark:2 mark:3 listen wait mark:1 mark:3
    same "$output" "$(printf 'mark %s: EPERM\n' 2 3 1 3)"
    same "$(jq -r .stage e.jsonl | xargs)" "start-up start-up serving serving"
    run -0 snug gen -o staged.json staged.json e.jsonl
    contains "$output" "ioctl(0x7e000001) while serving in stage_work"
    snug run -p staged.json -- stage_work mark:1 mark:2 mark:3 listen wait mark:1 mark:3
    run -159 snug run -p staged.json -- stage_work listen wait mark:2
    contains "$output" "$START_UP_ONLY"
}

@test "an event of start-up's earns the serving stage no margin" {
    GEN="--fit broad" staged listen wait
    run snug run -p staged.json --on-violation errno --events e.jsonl -- stage_work fork end
    snug gen --fit broad -o staged.json staged.json life.trace.json e.jsonl
    snug run -p staged.json -- stage_work fork end listen wait
    run -159 snug run -p staged.json -- stage_work listen wait fork end
    contains "$output" "$START_UP_ONLY"
}

@test "a profile that denies by errno does so while serving" {
    GEN="--on-violation errno" staged mark:1 listen wait
    same "$(snug run -p staged.json -- stage_work mark:1 listen wait mark:1)" "mark 1: EPERM"
}

@test "check knows the stage, of a command and of a trace, and its trace mends it" {
    staged mark:1 mark:2 listen wait
    snug check -p staged.json -- stage_work mark:1 listen mark:2 wait
    snug check -p staged.json life.trace.json
    run -159 snug check -p staged.json -o new.json --events e.jsonl -- stage_work mark:2 mark:3 listen wait mark:1
    contains "$output" "$START_UP_ONLY"
    contains "$output" "2 distinct calls outside"
    same "$(jq -r .stage e.jsonl | xargs)" "start-up serving"
    snug trace --backend ptrace -o later.json -- stage_work listen wait mark:1
    run -159 snug check -p staged.json later.json
    contains "$output" "$START_UP_ONLY"
    snug gen -o staged.json staged.json new.json
    snug run -p staged.json -- stage_work mark:2 mark:3 listen wait mark:1
    run -159 snug run -p staged.json -- stage_work listen wait mark:3
}
